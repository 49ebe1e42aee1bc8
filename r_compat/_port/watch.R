# Run a script while watching its statistical calls.
#
# Stand-ins for the watched functions sit just behind the global environment. So the script's code
# is not rewritten, its own functions come first, and packages' calls to each other are not seen.

SHELF <- "r_compat:watch"
MOST_SPARE_FITS <- 30
# How many calls beyond the checked ones are looked at: over the script, then for each statement,
# and for each second that passes, so that slow calls are never cut off.
SCRIPT_ALLOWANCE <- 2000
STATEMENT_ALLOWANCE <- 100
ALLOWANCE_PER_SECOND <- 200
COST_OF_A_SPARE_FIT <- 10 # keeping one takes as long as looking at this many calls

watch <- new.env()

unwrapped <- function(f) if (identical(environment(f), watch$home)) body(f)[[2]]$real else f

is_mapped <- function(name) name %in% watch$settings$mapped

is_watched <- function(name, f) {
  if (!is.function(f) || (package <- package_of(f)) == "") return(FALSE)
  full <- paste0(package, "::", name)
  full %in% watch$settings$functions ||
    !any(c(package, full) %in% watch$settings$plumbing) && !grepl("^(as|is)[._]|^%|<-$", name) ||
    is_mapped(name) && isS4(f)
}

stand_in <- function(name, real, handler = intercept) {
  hook <- list2env(list(name = name, real = real))
  as.function(c(formals(args(real) %or% function(...) NULL), as.call(list(handler, hook))), watch$home)
}

shelve <- function() {
  unshelve()
  shelf <- attach(NULL, name = SHELF)
  watch$resting <- character()
  for (name in mentioned_names()) {
    real <- if (nchar(name, "bytes") < 100) get0(name, parent.env(shelf))
    if (name %in% names(SPECIAL) && is.function(real) && package_of(real) == "base") {
      shelf[[name]] <- stand_in(name, real, SPECIAL[[name]])
    } else if (is_watched(name, real)) {
      place(name, real, shelf)
    }
  }
  for (name in c("::", ":::")) shelf[[name]] <- from_package(baseenv()[[name]])
  watch_operators(TRUE)
  watch$search <- search()
}

unshelve <- function() if (SHELF %in% search()) detach(SHELF, character.only = TRUE)

# While `watch$passing` names it, the next look-up finds the real function.
place <- function(name, real, shelf) {
  hooked <- stand_in(name, real)
  makeActiveBinding(name, env = shelf, function() {
    if (!identical(watch$passing, name)) return(hooked)
    watch$passing <- NULL
    real
  })
}

from_package <- function(operator) {
  force(operator)
  function(pkg, name) {
    pkg <- as.character(substitute(pkg))
    name <- as.character(substitute(name))
    if (pkg == "knitr" && !is.null(watch$knitr[[name]])) return(watch$knitr[[name]])
    real <- do.call(operator, list(pkg, name))
    if (identical(watch$passing, name)) {
      watch$passing <- NULL
      return(real)
    }
    if (pkg == "base" && name %in% names(SPECIAL)) return(stand_in(name, real, SPECIAL[[name]]))
    is_hooked <- is_watched(name, real)
    if (if (is_hooked) name %in% watch$resting else spent()) rest("::")
    if (is_hooked) stand_in(name, real) else real
  }
}

# Make the call in the caller's own frame, where it is not seen again.
pass <- function(hook, call, caller) {
  head <- call[[1]]
  is_named <- if (is.symbol(head)) {
    head == hook$name && identical(environment(get0(hook$name, caller, mode = "function")), watch$home) &&
      !exists(hook$name, globalenv(), inherits = FALSE) && !exists(hook$name, caller, inherits = FALSE)
  } else {
    has_head(head, quote(`::`)) && !"::" %in% watch$resting
  }
  if (!is_named) return(run_unseen(hook$real, call, caller))
  watch$passing <- hook$name
  on.exit(watch$passing <- NULL)
  eval(call, caller)
}

spent <- function(cost = 1) {
  if (watch$allowance < cost) {
    now <- proc.time()[[3]]
    watch$allowance <- watch$allowance + ALLOWANCE_PER_SECOND * (now - watch$paid_until)
    watch$paid_until <- now
  }
  (watch$allowance <- watch$allowance - cost) < 0
}

# A function that a long loop calls is left alone until the next statement.
rest <- function(name) {
  if (name %in% watch$resting || !SHELF %in% search()) return()
  rm(list = intersect(name, names(shelf <- as.environment(SHELF))), envir = shelf)
  watch$resting <- c(watch$resting, name)
  watch$rested[[length(watch$rested) + 1]] <- list(name = name, line = watch$statement[[1]])
}

intercept <- function(hook) {
  call <- bare(sys.call(-1))
  caller <- parent.frame(2)
  name <- hook$name
  if (watch$busy || is_by_name(call, name) && isNamespace(topenv(caller))) return(pass(hook, call, caller))
  # caret's code for its models looks functions up as a script does.
  if (!is.null(watch$trains_from) && !identical(caller, watch$trains_from)) return(pass(hook, call, caller))
  site <- find_site(name, call, caller, watch$statement)
  if (is.null(site) || isTRUE(site$in_formula)) return(pass(hook, call, caller))
  key <- paste(site$file, site$line, site$column, name)
  count <- watch$counts[[key]] <- (watch$counts[[key]] %or% 0) + 1
  is_due <- count <= if (is_mapped(name)) watch$settings$repeats else 1
  if (!is_due && spent(if (is.null(watch$makes_fits[[key]])) 1 else COST_OF_A_SPARE_FIT)) rest(name)
  if (!is_due && (is.null(watch$makes_fits[[key]]) || watch$allowance < 0)) return(pass(hook, call, caller))
  record <- list(
    `function` = paste0(package_of(hook$real), "::", name), site = key, file = site$file,
    line = site$line, text = site$text, target = site$target, turn = count
  )
  watch$depth <- watch$depth + 1
  on.exit(watch$depth <- watch$depth - 1)
  if (record$`function` == "caret::train") {
    watch$trains_from <- caller
    on.exit(watch$trains_from <- NULL, add = TRUE)
  }
  if (!is_mapped(name)) {
    result <- withVisible(pass(hook, call, caller))
    keep(record, result$value, is_due)
  } else {
    run <- if (name == "load") run_loading(hook, call, caller) else run_spied(hook$real, call, caller)
    result <- run$result
    note_call(record, hook, run, caller, is_due)
  }
  if (result$visible) result$value else invisible(result$value)
}

# load() assigns in its caller's frame, so it must run there.
run_loading <- function(hook, call, caller) {
  call <- match.call(hook$real, call, envir = caller)
  call$file <- in_frame(call$file, caller)
  codes <- as.list(call)[-1]
  result <- withVisible(pass(hook, call, caller))
  list(result = result, codes = codes, values = codes, seen = !vapply(codes, is.language, NA), state = random_state())
}

note_call <- function(record, hook, run, caller, is_due) {
  watch$busy <- TRUE
  on.exit(watch$busy <- FALSE)
  found <- tryCatch(
    keeping_random_state(described(hook$name, hook$real, run, caller)),
    error = function(e) list(failure = conditionMessage(e))
  )
  if (is.null(found)) return()
  found$arguments <- lapply(found$arguments, with_origin)
  values <- c(list(result = found$result, .frame = caller), lapply(found$arguments, `[[`, "value"))
  asked <- watch$settings$asks[[record$`function`]]
  found$answers <- lapply(`names<-`(as.list(asked), asked), function(code) {
    keeping_random_state(filled(list(), str2lang(code), values, globalenv())$value)
  })
  keep(c(record, found), run$result$value, is_due)
  if (record$`function` == "caret::train") keep_final_model(record, run$result$value)
}

# A script takes this fit out of another with `$`, which is not watched. It is saved if it is used.
keep_final_model <- function(record, tuned) {
  record[c("function", "site", "text", "target")] <- list(
    "caret::finalModel", paste(record$site, "finalModel"), paste0(record$target, "$finalModel"), "final_model"
  )
  record$arguments <- list(object = with_origin(list(value = tuned, seen = TRUE)))
  keep(c(record, list(classes = class(tuned), result = tuned$finalModel)), tuned$finalModel, FALSE)
}

is_fit <- function(value) isS4(value) || is.object(value) && is.recursive(value) && !is.data.frame(value)

# Fits beyond the checked ones are held for a while, in case a later call uses one.
keep <- function(record, value, is_due) {
  record$id <- watch$n_records <- watch$n_records + 1
  if (is_due) save_numbered(record)
  if (!is_fit(value) && !inherits(value, "dist")) return()
  if (!is.null(record$arguments)) watch$makes_fits[[record$site]] <- TRUE
  # A function that hands its argument back, as summary() does a tree, has made nothing new.
  if (!is.null(known_fit(value))) return()
  fit <- list2env(list(id = record$id, value = value, unsaved = if (!is_due) record))
  fit$is_in_record <- !is.null(record[["result"]])
  spare <- which(vapply(watch$fits, function(fit) !is.null(fit$unsaved), NA))
  watch$fits <- c(fit, if (length(spare) >= MOST_SPARE_FITS) watch$fits[-max(spare)] else watch$fits)
}

save_numbered <- function(record) {
  for (argument in record$arguments) {
    if (!is.null(unsaved <- argument$fit$unsaved)) {
      argument$fit$unsaved <- NULL
      save_numbered(unsaved)
    }
  }
  save_record(record, file.path(watch$settings$records, record_name(record$id)))
}

known_fit <- function(value) Find(function(fit) identical(fit$value, value), watch$fits)

with_origin <- function(argument) {
  if (is.object(argument$value)) {
    argument$fit <- known_fit(argument$value)
    argument$origin <- argument$fit$id
  }
  argument
}

# These change or show the search path, so they run with the shelf out of the way.
with_own_search_path <- function(hook) {
  call <- bare(sys.call(-1))
  caller <- parent.frame(2)
  if (length(watch$knitr) && "knitr" %in% as.character(call)) return(invisible(TRUE))
  unshelve()
  on.exit(shelve())
  run_unseen(hook$real, call, caller)
}

sourcing <- function(hook) {
  call <- match.call(hook$real, bare(sys.call(-1)), envir = parent.frame(2))
  caller <- parent.frame(2)
  if (!is.null(call$file)) call$file <- in_frame(call$file, caller)
  if (is.character(call$file) && file.exists(call$file)) {
    try(read_code(readLines(call$file, warn = FALSE), call$file), silent = TRUE)
    call$keep.source <- TRUE
    shelve()
  }
  call[[1]] <- hook$real
  eval(call, caller)
}

quitting <- function(hook) invokeRestart("end_script", parent.frame()$status)

SPECIAL <- list(
  library = with_own_search_path, require = with_own_search_path, attach = with_own_search_path,
  detach = with_own_search_path, search = with_own_search_path, source = sourcing,
  q = quitting, quit = quitting
)

# A document's layout needs no knitr, which the managed R lacks.
knitr_stand_ins <- function() {
  if (nzchar(system.file(package = "knitr"))) return(list())
  nothing <- function(...) invisible()
  settings <- list(set = nothing, get = nothing)
  list(opts_chunk = settings, opts_knit = settings, include_graphics = nothing, kable = function(x, ...) x)
}

run_statement <- function(code, span) {
  watch$statement <- span
  watch$allowance <- max(watch$allowance, STATEMENT_ALLOWANCE)
  if (length(watch$resting) || !identical(search(), watch$search)) shelve()
  result <- withVisible(eval(code, globalenv()))
  if (result$visible) eval(quote(base::print(x)), list(x = if (is.function(result$value)) unwrapped(result$value) else result$value), baseenv())
}

forgive <- function(error) {
  watch$passed[[length(watch$passed) + 1]] <- list(line = watch$statement[[1]], error = conditionMessage(error))
}

# `settings$forgiving` lists the lines on which an error does not end the script.
run_script <- function(lines, path, settings) {
  list2env(envir = watch, list(
    settings = settings, home = new.env(), counts = new.env(), makes_fits = new.env(), fits = list(),
    rested = list(), passed = list(), large = list(), n_records = 0, allowance = SCRIPT_ALLOWANCE, busy = FALSE, depth = 0, statement = NULL,
    knitr = knitr_stand_ins(), search = NULL, paid_until = proc.time()[[3]]
  ))
  rm(list = names(files), envir = files)
  rm(list = names(globalenv()), envir = globalenv())
  if (length(watch$knitr)) attach(watch$knitr, name = "r_compat:knitr", warn.conflicts = FALSE)
  options(device = function(...) grDevices::pdf(NULL))
  setwd(settings$folder)
  on.exit({ unshelve(); watch_operators(FALSE) })
  error <- tryCatch(error = conditionMessage, withRestarts(
    end_script = function(status) if (status != 0) paste("The script quit with status", status),
    {
      code <- read_code(lines, path)
      for (i in seq_along(code)) {
        span <- attr(code, "srcref")[[i]]
        if (span[[1]] %in% settings$forgiving) tryCatch(run_statement(code[[i]], span), error = forgive) else run_statement(code[[i]], span)
      }
    }
  ))
  list(error = error, line = watch$statement[1], counts = as.list(watch$counts), unseen = unseen_sites(), passed = watch$passed)
}

# The calls that may have run while their function was left alone.
unseen_sites <- function() {
  names <- unique(vapply(watch$rested, `[[`, "", "name"))
  if ("::" %in% names) names <- union(setdiff(names, "::"), Filter(is_mapped, mentioned_names()))
  was_rested <- function(name, site) {
    any(vapply(watch$rested, function(rest) rest$name == name || rest$name == "::" && grepl("^[[:alnum:].]+::", site$text), NA))
  }
  found <- list()
  for (name in names) for (site in sites_of(name)) {
    if (site$code == "" || site$in_formula || !was_rested(name, site)) next
    key <- paste(site$file, site$line, site$column, name)
    found[[key]] <- c(site, list(name = name, counted = !is.null(watch$counts[[key]])))
  }
  found
}
