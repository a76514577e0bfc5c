# Serves r.py: a line of R code comes in, and a line with its status and values goes out.

installed <- function(package) {
  if (requireNamespace(package, quietly = TRUE)) as.character(packageVersion(package))
}

input <- file("stdin", "r")
while (length(code <- readLines(input, 1))) {
  reply <- tryCatch(
    c("ok", suppressWarnings(eval(parse(text = code), new.env()))),
    error = function(error) c("error", gsub("\\s+", " ", conditionMessage(error)))
  )
  writeLines(c("", paste(c("permbn", reply), collapse = "\t")))
  flush(stdout())
}
