# Prints the seconds of each forest with its first predictions, and then its nodes and accuracy.
args <- commandArgs(trailingOnly = TRUE)
train <- read.csv(args[1])
test <- read.csv(args[2])
settings <- setNames(as.list(as.integer(args[3:6])), c("repeats", "trees", "threads", "first_rows"))
X <- as.matrix(subset(train, select = -y))
X_test <- as.matrix(subset(test, select = -y))
y <- factor(train$y)
first <- head(X_test, settings$first_rows)
for (i in 0:settings$repeats) {
  cat(system.time({
    forest <- ranger::ranger(
      x = X, y = y, num.trees = settings$trees, mtry = floor(sqrt(ncol(X))), min.node.size = 1,
      probability = TRUE, oob.error = FALSE, num.threads = settings$threads, seed = 1, verbose = FALSE
    )
    predict(forest, first, num.threads = settings$threads)
  })[["elapsed"]], "\n")
}
shares <- predict(forest, X_test)$predictions
predicted <- colnames(shares)[max.col(shares, "first")]
cat(sum(lengths(forest$forest$split.varIDs)), mean(predicted == test$y), "\n")
