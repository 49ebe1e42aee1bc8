# Turn a call that has run into a record that Python can read.

package_of <- function(f) {
  if (is.primitive(f)) return("base")
  if (isS4(f) && !is.null(attr(f, "package"))) return(attr(f, "package"))
  home <- topenv(environment(f))
  if (isNamespace(home)) unname(getNamespaceName(home)) else ""
}

# The S3 method that `name` chose for this object, if any.
method_for <- function(name, real, object, caller) {
  if (is.primitive(real)) real <- sum
  table <- topenv(environment(real))[[".__S3MethodsTable__."]]
  for (class in c(.class2(object), "default")) {
    full <- paste(name, class, sep = ".")
    method <- get0(full, table %or% emptyenv(), inherits = FALSE) %or%
      get0(full, caller, mode = "function")
    if (is.function(method)) return(list(class = class, f = unwrapped(method)))
  }
}

`%or%` <- function(value, otherwise) if (is.null(value)) otherwise else value

# One entry for each argument, with those that the caller passed on as `...` spelled out.
listed_arguments <- function(run, caller) {
  found <- list()
  for (i in seq_along(run$codes)) {
    if (identical(run$codes[[i]], quote(...))) {
      codes <- as.list(eval(quote(substitute(list(...))), dots_frame(caller)))[-1]
      passed <- lapply(seq_along(codes), function(j) list(code = codes[[j]], read = as.name(paste0("..", j))))
      found <- c(found, `names<-`(passed, names(codes)))
    } else if (identical(run$codes[[i]], quote(expr = ))) {
      found <- c(found, `names<-`(list(list(absent = TRUE)), names(run$codes)[i]))
    } else {
      code <- run$codes[[i]]
      argument <- list(code = code, value = run$values[[i]], seen = run$seen[i], read = if (is_dots(code)) code)
      found <- c(found, `names<-`(list(argument), names(run$codes)[i]))
    }
  }
  lapply(found, function(argument) {
    if (is.null(argument$read)) argument else filled(argument, argument$read, caller)
  })
}

dots_frame <- function(frame) {
  while (!exists("...", frame, inherits = FALSE)) frame <- parent.env(frame)
  frame
}

filled <- function(argument, code, ...) {
  tryCatch({
    argument["value"] <- list(suppressWarnings(eval(code, ...)))
    argument$seen <- TRUE
    argument
  }, error = function(e) argument)
}

# Name the arguments as `f` does. Those that go to its dots without a name are ..1, ..2 and so on.
matched <- function(arguments, f) {
  numbered <- as.call(c(quote(f), `names<-`(as.list(seq_along(arguments)), names(arguments))))
  positions <- unlist(as.list(match.call(args(f) %or% function(...) NULL, numbered))[-1])
  labels <- names(positions) %or% character(length(positions))
  labels[labels == ""] <- paste0("..", seq_len(sum(labels == "")))
  Filter(function(argument) is.null(argument$absent), `names<-`(arguments[positions], labels))
}

is_formula <- function(argument) inherits(argument$value, "formula")

# Model functions look up variables in `data`, then around the formula. Python gets one table.
with_model_data <- function(arguments, caller) {
  if (is.character(text <- arguments[["formula"]]$value)) {
    arguments$formula$value <- stats::as.formula(text, caller)
  }
  position <- Position(is_formula, arguments)
  formula <- if (!is.na(position)) arguments[[position]]$value
  around <- attr(formula, ".Environment") %or% caller
  data <- arguments[["data"]]$value
  if (!is.null(formula) && (is.matrix(data) || is.table(data))) data <- as.data.frame(data)
  for (name in names(arguments)) {
    argument <- arguments[[name]]
    if (!isTRUE(argument$seen) && (!is.null(formula) || is.symbol(argument$code))) {
      arguments[[name]] <- filled(argument, argument$code, if (is.list(data)) data else around, around)
    }
  }
  if (is.null(formula)) return(arguments)
  outside <- list()
  as_column <- function(code) {
    name <- if (is.symbol(code)) as.character(code) else one_line(code)
    if (name %in% c(".", "", names(data))) return(code)
    value <- filled(list(), code, if (is.list(data) || is.environment(data)) data, around)$value
    if (is.null(value) || is.function(value)) return(code)
    if (is.atomic(value) && length(value) == 1) return(if (name == "pi") code else as.vector(value))
    outside[[name]] <<- value
    as.name(name)
  }
  gather <- function(code) {
    if (!is.call(code)) return(if (is.symbol(code)) as_column(code) else code)
    if (first_symbol(code) %in% c("$", "[", "[[") && is.symbol(code[[1]])) return(as_column(code))
    as.call(c(code[[1]], lapply(as.list(code)[-1], gather)))
  }
  text <- paste(trimws(deparse(gather(bare(unclass(formula))), 500L)), collapse = " ")
  arguments[[position]]$value <- structure(text, class = "formula")
  arguments[[position]]$outside <- outside
  columns <- c(if (is.list(data)) as.list(data), outside)
  if (!is.data.frame(data) || length(outside)) {
    rows <- unique(vapply(columns, NROW, 0))
    if (length(rows) != 1 || any(vapply(outside, is.list, NA))) return(arguments)
    labels <- if (is.data.frame(data)) .row_names_info(data, 0L) else c(NA, -as.integer(rows))
    data <- structure(columns, class = "data.frame", row.names = labels)
  }
  arguments$data <- list(code = arguments[["data"]]$code %or% quote(data), value = data, seen = TRUE)
  arguments
}

# The call with named arguments, or NULL if it went to a method that the user wrote.
described <- function(name, real, run, caller) {
  arguments <- listed_arguments(run, caller)
  first <- matched(arguments, real)
  object <- if (length(first)) first[[1]]$value
  is_generic <- is.primitive(real) || isS4(real) || "UseMethod" %in% all.names(body(real))
  method <- if (is_generic) method_for(name, if (isS4(real)) baseenv()[[name]] %or% real else real, object, caller)
  if (!is.null(method) && package_of(method$f) == "") return(NULL)
  state <- run$state
  drew <- !identical(state, random_state())
  keeping_random_state(from = state, {
    arguments <- with_model_data(matched(arguments, if (isS4(object)) real else method$f %or% real), caller)
    state <- random_state() # past the draws of `subset = sample(...)`
  })
  list(
    classes = if (isS4(object)) methods::is(object) else .class2(object),
    method = if (!is.null(method)) paste0(package_of(method$f), "::", name, ".", method$class),
    arguments = arguments, result = run$result$value, state = if (drew) state
  )
}

MOST_LARGE_VALUES <- 8

record_name <- function(id) sprintf("%09d.rds", id)

# A fit or a large table is saved once, however many calls take it. Gives its file's name.
saved_apart <- function(argument, folder) {
  value <- argument$value
  if (!isTRUE(watch$settings$shares)) return(NULL)
  if (isTRUE(argument$fit$is_in_record)) return(record_name(argument$origin))
  if (is_fit(value) || NROW(value) < 1e4) return(NULL)
  known <- Find(function(large) identical(large$value, value), watch$large)
  if (is.null(known)) {
    known <- list(value = value, path = tempfile("value", folder))
    write_value(value, known$path)
    watch$large <- utils::head(c(list(known), watch$large), MOST_LARGE_VALUES)
  }
  basename(known$path)
}

# Without the environments that formulas and closures would drag along.
write_value <- function(value, path) {
  file <- file(draft <- paste0(path, ".part"), "wb")
  serialize(value, file, xdr = FALSE, refhook = function(environment) "")
  close(file)
  file.rename(draft, path)
}

# caret's clock readings would make each record of one call differ.
without_times <- function(value) if (inherits(value, "train")) `[[<-`(value, "times", NULL) else value

save_record <- function(record, path) {
  if (!is.null(record[["result"]])) record$result <- without_times(record$result)
  record$arguments <- lapply(record$arguments, function(argument) {
    code <- argument$code
    apart <- saved_apart(argument, dirname(path))
    list(
      text = if (is.language(code)) one_line(code) else "", seen = isTRUE(argument$seen),
      value = if (is.null(apart)) without_times(argument$value) else structure(apart, class = "saved_apart"),
      origin = argument$origin, outside = argument$outside
    )
  })
  write_value(record, path)
}
