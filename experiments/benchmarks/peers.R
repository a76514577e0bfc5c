# The R side of the benchmark scripts: timings of single tests, and bnlearn's own tables.

set.seed(0)

frame_of <- function(path) read.csv(path, colClasses = "factor", na.strings = "", check.names = FALSE)

# CPU seconds for one call, from enough calls to fill a twentieth of a second.
timed <- function(work) {
  calls <- 0
  start <- sum(proc.time()[1:2])
  repeat {
    value <- work()
    calls <- calls + 1
    spent <- sum(proc.time()[1:2]) - start
    if (spent > 0.05) return(list(seconds = spent / calls, value = value))
  }
}

# bnlearn's C routine alone, without the 200 microseconds of checks in ci.test.
bnlearn_tests <- function(path, query_path, test, permutations) {
  data <- bnlearn:::check.data(frame_of(path))
  complete <- attr(data, "metadata")$complete.nodes
  routine <- bnlearn:::call_indep_test
  queries <- strsplit(readLines(query_path), ",")
  x <- lapply(queries, `[`, 1)
  y <- lapply(queries, `[`, 2)
  given <- lapply(queries, `[`, -(1:2))
  extra <- list(B = as.integer(permutations))
  timed(function() {
    for (k in seq_along(x)) .Call(routine, x[[k]], y[[k]], given[[k]], data, test, 1, extra, TRUE, complete)
  })$seconds / length(x)
}

rfast_test <- function(path, permutations) {
  data <- frame_of(path)
  codes <- data.matrix(data) - 1
  sizes <- sapply(data, nlevels)
  timed(function() Rfast::g2Test_perm(codes, 1, 2, 3, sizes, permutations))$seconds
}

write_table <- function(name, path) {
  write.csv(getExportedValue("bnlearn", name), path, row.names = FALSE)
}
