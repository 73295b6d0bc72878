# Prints the seconds of each fit with its first predictions, and then the number of leaves.
args <- commandArgs(trailingOnly = TRUE)
data <- transform(read.csv(args[1]), y = factor(y))
first <- head(data, as.integer(args[3]))
for (i in 0:as.integer(args[2])) {
  cat(system.time({
    fit <- rpart::rpart(y ~ ., data, xval = 0)
    predict(fit, first, type = "class")
  })[["elapsed"]], "\n")
}
cat(sum(fit$frame$var == "<leaf>"), "\n")
