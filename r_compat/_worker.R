# The R half of the child process. Evaluated in an environment whose parent is base, so that
# nothing a user defines can change it.

evaluate <- function(code, inputs, work = run) {
  list2env(inputs, globalenv())
  warnings <- character()
  keep_warning <- function(condition) {
    warnings <<- c(warnings, conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  outcome <- tryCatch(
    withCallingHandlers(list(value = work(code)), warning = keep_warning),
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

# As R's console would: print what is visible, say warnings at once, and draw. The value is a list
# of the code's own value and the `outputs`.
evaluate_cell <- function(code, inputs, echo, outputs, folder, width, height, res) {
  usual <- options(device = function(...) {
    watch$devices <- sum(watch$devices, 1)
    pages <- sprintf("page-%09d-%%06d.png", watch$devices)
    grDevices::png(file.path(gsub("%", "%%", folder), pages), width, height, res = res)
  })
  on.exit(suspendInterrupts({
    options(usual)
    close_devices_in(folder)
  }))
  work <- function(code) {
    value <- withCallingHandlers(if (echo) run_aloud(code) else run(code), warning = say_warning)
    c(list(value), lapply(outputs, global_variable))
  }
  tryCatch(
    evaluate(code, inputs, work),
    interrupt = function(condition) list(NULL, "Interrupted.", character())
  )
}

run_aloud <- function(code) {
  for (statement in as.list(parse(text = code, keep.source = FALSE, encoding = "UTF-8"))) {
    shown <- withVisible(eval(statement, globalenv()))
    # From the global environment, where the user's own print methods are.
    if (shown$visible) eval(quote(base::print(value)), shown, globalenv())
  }
}

say_warning <- function(condition) {
  level <- getOption("warn")
  if (level >= 2) stop("(converted from warning) ", conditionMessage(condition), call. = FALSE)
  if (level >= 0) cat("Warning: ", conditionMessage(condition), "\n", sep = "", file = stderr())
  tryInvokeRestart("muffleWarning")
}

global_variable <- function(name) {
  if (!exists(name, globalenv(), inherits = FALSE)) stop("-o: R has no variable `", name, "`.")
  get(name, globalenv())
}

# A device that the user opened on a file stays open for the next cell.
close_devices_in <- function(folder) {
  for (device in grDevices::dev.list()) {
    path <- attr(.Devices[[device]], "filepath")
    if (!is.null(path) && startsWith(path, file.path(folder, "page-"))) grDevices::dev.off(device)
  }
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
  if (identical(x, as.name("\001NULL\001"))) return(NULL)  # how a slot holds NULL
  if (typeof(x) %in% c("S4", "object")) return(as.list(attributes(x)))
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
