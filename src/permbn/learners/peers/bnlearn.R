# The CPU seconds of one of bnlearn's searches, then the two column numbers of each arc.
learn <- function(path, seed, algorithm, ...) {
  data <- read.csv(path, stringsAsFactors = TRUE)
  search <- getExportedValue("bnlearn", algorithm)
  set.seed(seed)
  spent <- system.time(found <- search(data, ...), gcFirst = FALSE)
  c(spent[["user.self"]] + spent[["sys.self"]], match(t(bnlearn::arcs(found)), names(data)) - 1)
}
