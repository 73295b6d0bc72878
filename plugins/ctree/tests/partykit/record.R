# Writes a seeded table, and what partykit makes of it. Run `Rscript record.R` in this folder.
library(partykit)
set.seed(2)  # With this seed no two splits tie, so rounding decides nothing.

n <- 400
d <- data.frame(
  number = round(rnorm(n), 2),
  tied = sample(0:3, n, TRUE),
  year = 2000 + sample(0:30, n, TRUE),
  grade = ordered(sample(letters[1:12], n, TRUE, prob = rep(c(6, 1, 1), 4))),
  colour = factor(sample(c("red", "green", "blue"), n, TRUE)),
  town = factor(sample(LETTERS[1:12], n, TRUE, prob = 12:1)),
  flag = factor(runif(n) < 0.3),
  rare = as.numeric(seq_len(n) <= 4),  # Often significant, but too rare to be split off.
  constant = 1
)
features <- names(d)

effect <- rnorm(12)
signals <- with(d, cbind(
  number, tied > 1, as.integer(grade) / 4, colour == "red", effect[town], flag == "TRUE"
))
d$amount <- round(drop(signals %*% rep(2, 6)) + 40 * d$rare + rnorm(n), 2)
d$small <- d$amount / 2^16
d$answer <- factor(ifelse(d$amount + rnorm(n) > 5, "yes", "no"))
merits <- scale(signals) %*% matrix(rnorm(36, sd = 2), 6) + rnorm(6 * n)
d$kind <- factor(ifelse(d$rare == 1, "odd", paste0("k", max.col(merits, "first"))))
d$weight <- sample(0:4, n, TRUE)
d$heavy <- sample(200:300, n, TRUE)  # With these weights, p-values underflow.
d$patchy <- ifelse(runif(n) < 0.2, NA, d$number)
d$is_new <- seq_len(n) > 300
training <- d[!d$is_new, ]

cases <- list(
  two_classes = list(y = "answer"),
  many_classes = list(y = "kind"),
  numbers = list(y = "amount"),
  small_units = list(y = "small"),
  weighted_classes = list(y = "kind", weights = "weight"),
  weighted_numbers = list(y = "amount", weights = "weight"),
  underflow = list(y = "kind", weights = "heavy", control = list(maxdepth = 3)),
  one_try = list(y = "amount", control = list(splittry = 1)),
  lenient = list(y = "amount", control = list(alpha = 0.5, minsplit = 30, minbucket = 3)),
  large_share = list(y = "answer", control = list(minprob = 0.3)),
  missing = list(y = "amount", x = c("patchy", features[-1]), control = list(majority = TRUE))
)

leaves <- list()
p_values <- list()
for (name in names(cases)) {
  case <- modifyList(list(x = features, control = list()), cases[[name]])
  w <- if (is.null(case$weights)) rep(1, nrow(training)) else training[[case$weights]]
  control <- do.call(ctree_control, case$control)
  tree <- ctree(reformulate(case$x, case$y), training, weights = w, control = control)

  # A level that a fork never saw goes down a random branch. Such a row is given no leaf.
  draws <- replicate(200, predict(tree, d, type = "node"))
  leaves[[name]] <- ifelse(rowSums(draws != draws[, 1]) == 0, draws[, 1], NA)

  p <- info_node(node_party(tree))$criterion["p.value", ]
  p_values[[name]] <- data.frame(case = name, feature = names(p), p = signif(p, 6))
}

save_table <- function(table, file) write.csv(table, file, quote = FALSE, na = "", row.names = FALSE)
save_table(d[names(d) != "small"], "table.csv")
save_table(data.frame(leaves), "leaves.csv")
save_table(do.call(rbind, p_values), "p_values.csv")
