# Run a call exactly as it was written, and learn the values of its arguments.
#
# Evaluating the arguments first would change their order, and so the random stream, and rewriting
# them would change the names that R takes from code. So the call runs untouched, in a thin
# environment where each argument's symbol, or its outermost function, reports back.

# R seeds itself at its first draw, which would be too late to note the state.
random_state <- function() {
  if (is.null(globalenv()$.Random.seed)) set.seed(NULL)
  globalenv()$.Random.seed
}

keeping_random_state <- function(value, from = random_state()) {
  state <- random_state()
  on.exit(assign(".Random.seed", state, globalenv()))
  assign(".Random.seed", from, globalenv())
  value
}

# Unlike eval(), a promise leaves return() and parent.frame() their meaning.
in_frame <- function(code, frame) do.call(identity, list(code), envir = frame)

bare <- function(call) `attributes<-`(call, list(names = names(call)))

first_symbol <- function(call) {
  while (is.call(call)) call <- call[[1]]
  if (is.symbol(call)) as.character(call)
}

is_dots <- function(code) is.symbol(code) && grepl("^[.][.]([.]|[0-9]+)$", as.character(code))

# A child of `parent` in which the head of `call` leads, once, to `real`.
leading_to <- function(real, call, parent) {
  frame <- new.env(parent = parent)
  name <- first_symbol(call)
  found <- if (is.symbol(call[[1]])) real else function(...) real
  makeActiveBinding(name, function() { rm(list = name, envir = frame); found }, frame)
  frame
}

run_unseen <- function(real, call, caller) {
  head <- call[[1]]
  if (is.symbol(head) || is.call(head) && is.symbol(head[[1]])) {
    caller <- leading_to(real, call, caller)
  } else {
    call[[1]] <- real
  }
  eval(call, caller)
}

# The result, the arguments as code, the values of those that were seen, and the random state
# from which the function itself drew.
run_spied <- function(real, call, caller) {
  codes <- as.list(call)[-1]
  values <- vector("list", length(codes))
  seen <- logical(length(codes))
  state <- random_state()
  note <- function(positions, value) {
    before <- random_state()
    force(value)
    if (!identical(before, random_state())) state <<- random_state()
    values[positions] <<- list(value)
    seen[positions] <<- TRUE
    value
  }
  heads <- new.env(parent = caller)
  symbols <- new.env(parent = heads)
  spy <- function(...) {
    code <- bare(sys.call())
    frame <- parent.frame()
    is_direct <- identical(frame, symbols) || identical(parent.env(frame), symbols) && !length(frame)
    same <- which(vapply(codes, identical, NA, code))
    if (is_direct && !length(same) && any(vapply(codes, has_head, NA, code))) return(spy)
    if (is_direct) return(note(same, in_frame(code, caller)))
    if (is.symbol(code[[1]])) code[[1]] <- get(as.character(code[[1]]), caller, mode = "function")
    note(same, eval(code, frame))
  }
  watch_symbol <- function(name) {
    code <- as.name(name)
    same <- which(vapply(codes, identical, NA, code))
    makeActiveBinding(name, function() note(same, in_frame(code, caller)), symbols)
  }
  for (i in seq_along(codes)) {
    if (identical(codes[[i]], quote(expr = )) || is_dots(codes[[i]])) next
    code <- codes[[i]]
    if (is.symbol(code)) {
      name <- as.character(code)
      if (is_absent(name, caller)) {
        call[i + 1] <- list(quote(expr = ))
        codes[i] <- list(quote(expr = ))
      } else if (exists(name, caller)) {
        watch_symbol(name)
      }
    } else if (is.call(code) && !is.object(code) && !is.null(name <- first_symbol(code))) {
      if (exists(name, caller)) heads[[name]] <- spy
      # The two in f(rnorm(5), rnorm(5)) are told apart by a name on the head, which never prints.
      if (any(vapply(codes[seq_len(i - 1)], identical, NA, code))) {
        names(code) <- c(i, (names(code) %or% character(length(code)))[-1])
        call[[i + 1]] <- codes[[i]] <- code
      }
    } else {
      note(i, code)
    }
  }
  # A formula or a closure may keep these environments.
  on.exit(for (frame in list(heads, symbols)) rm(list = names(frame), envir = frame))
  result <- withVisible(run_unseen(real, call, symbols))
  list(result = result, codes = codes, values = values, seen = seen, state = state)
}

has_head <- function(call, head) is.call(call) && identical(call[[1]], head)

# Whether this is an argument of the user's function that was given no value.
is_absent <- function(name, frame) {
  !identical(frame, globalenv()) && exists(name, frame, inherits = FALSE) &&
    identical(do.call(substitute, list(as.name(name), frame)), quote(expr = ))
}
