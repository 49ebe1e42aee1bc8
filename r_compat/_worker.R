# The R half of the child process. Evaluated in an environment whose parent is base, so that
# nothing a user defines can change it.

evaluate <- function(code, inputs) {
  list2env(inputs, globalenv())
  warnings <- character()
  keep_warning <- function(condition) {
    warnings <<- c(warnings, conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  outcome <- tryCatch(
    withCallingHandlers(list(value = run(code)), warning = keep_warning),
    error = function(condition) list(error = conditionMessage(condition))
  )
  list(outcome$value, as.character(outcome$error), warnings)
}

run <- function(code) {
  statements <- parse(text = code, keep.source = FALSE, encoding = "UTF-8")
  if (length(statements) == 0) return(NULL)
  value <- eval(statements, globalenv())
  last <- statements[[length(statements)]]
  if (is.call(last) && deparse(last[[1]])[1] %in% c("<-", "<<-", "=")) NULL else value
}

# R closes devices when it ends, but would leave a compressed file without its last block.
finish_files_at_exit <- function() {
  reg.finalizer(watch, function(...) closeAllConnections(), onexit = TRUE)
}

versions <- function(code) {
  words <- unique(regmatches(code, gregexpr("[[:alpha:]][[:alnum:].]*", code))[[1]])
  bundled <- c("base", "stats", "utils", "methods", "graphics", "grDevices", "datasets", "tools")
  used <- sort(setdiff(intersect(words, loadedNamespaces()), bundled))
  version_of <- function(name) unname(getNamespaceVersion(name))
  c(R = as.character(getRversion()), vapply(used, version_of, ""))
}

# The files that a call sources, directly or not, are part of what its answer depends on.
watch <- new.env()

watch_sources <- function() {
  if (is.null(watch$files)) {
    note <- function(file) {
      if (is.character(file) && file.exists(file)) watch$files <- c(watch$files, normalizePath(file))
    }
    tracer <- bquote(if (!missing(file)) .(note)(file))
    for (name in c("source", "sys.source")) {
      suppressMessages(trace(name, tracer, print = FALSE, where = baseenv()))
    }
  }
  watch$files <- character()
}

# R's own files are covered by its version, and its temporary files are made by the call itself.
sourced_files <- function() {
  own <- normalizePath(c(R.home(), .libPaths(), tempdir()))
  Filter(function(file) !any(startsWith(file, own)), unique(watch$files))
}

plain <- function(x) {
  if (inherits(x, "POSIXlt")) return(as.POSIXct(x))
  if (is.pairlist(x) && !is.null(x)) as.list(x) else x
}

attributes_of <- function(x) {
  found <- as.list(attributes(x))
  # attributes() spells out automatic row names, hiding that they are automatic.
  if (is.data.frame(x) && .row_names_info(x) <= 0) found$row.names <- c(NA, -nrow(x))
  found
}

describe <- function(x) paste(deparse(x, nlines = 50), collapse = "\n")

pack_strings <- function(x) {
  attributes(x) <- NULL
  list(writeBin(enc2utf8(x), raw(), useBytes = TRUE), which(is.na(x)))
}

unpack_strings <- function(bytes, n, missing) {
  x <- readBin(bytes, "character", n)
  Encoding(x) <- "UTF-8"
  x[missing] <- NA
  x
}

with_attributes <- function(x, found) {
  attributes(x) <- found
  x
}
