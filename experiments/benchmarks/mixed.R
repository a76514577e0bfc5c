# bnlearn's side of mixed.py: Rscript mixed.R FUNCTION ARGUMENT...

# The share of samples in which mi-cg rejects. The file holds doubles, as [variable, sample, row].
rejections <- function(path, n, samples, kinds) {
  labels <- strsplit(kinds, "")[[1]] == "L"
  shape <- c(as.integer(n), as.integer(samples), length(labels))
  values <- array(readBin(path, "double", prod(shape)), shape)
  mean(sapply(seq_len(shape[2]), function(sample) {
    data <- as.data.frame(values[, sample, ])
    data[labels] <- lapply(data[labels], factor)
    # mi-cg refuses a table of one kind, on which it comes to these tests.
    test <- if (all(labels)) "mi" else if (any(labels)) "mi-cg" else "mi-g"
    bnlearn::ci.test("V1", "V2", names(data)[-(1:2)], data, test = test)$p.value <= 0.05
  }))
}

# The least CPU seconds of three searches on each file, with the depth limit of permbn's PC.
search_seconds <- function(...) {
  sapply(c(...), function(path) {
    data <- read.csv(path, stringsAsFactors = TRUE)
    min(replicate(3, sum(system.time(bnlearn::pc.stable(data, test = "mi-cg", max.sx = 3))[1:2])))
  })
}

export <- function(name, path) {
  write.csv(getExportedValue("bnlearn", name), path, row.names = FALSE)
  as.character(packageVersion("bnlearn"))
}

arguments <- commandArgs(trailingOnly = TRUE)
cat(suppressWarnings(do.call(arguments[1], as.list(arguments[-1]))))
