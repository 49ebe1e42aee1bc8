# Where in the user's files a call was written.

files <- new.env() # by path: the table of its tokens
sites <- new.env() # by function's name: the places that mention it

read_code <- function(lines, path) {
  kept <- options(keep.parse.data = TRUE)
  on.exit(options(kept))
  code <- parse(text = lines, srcfile = srcfilecopy(path, lines), keep.source = TRUE)
  files[[path]] <- utils::getParseData(code)
  rm(list = names(sites), envir = sites)
  code
}

mentions <- function(tokens) {
  if (is.null(tokens)) return(character())
  named <- tokens$token %in% c("SYMBOL_FUNCTION_CALL", "SYMBOL", "STR_CONST")
  ifelse(named, gsub("^[`'\"]|[`'\"]$", "", tokens$text), "")
}

mentioned_names <- function() setdiff(unlist(eapply(files, mentions), use.names = FALSE), "")

one_line <- function(code) paste(trimws(deparse(code, 500L, nlines = 20L)), collapse = " ")

sites_of <- function(name) {
  if (is.null(sites[[name]])) {
    in_file <- function(path) lapply(which(mentions(files[[path]]) == name), site_at, path)
    sites[[name]] <- c(list(), unlist(lapply(names(files), in_file), recursive = FALSE))
  }
  sites[[name]]
}

site_at <- function(row, path) {
  tokens <- files[[path]]
  above <- function(id) tokens$parent[match(id, tokens$id)]
  site <- list(file = path, line = tokens$line1[row], column = tokens$col1[row], code = "")
  if (tokens$token[row] != "SYMBOL_FUNCTION_CALL") return(site)
  id <- above(tokens$parent[row])
  site$text <- utils::getParseText(tokens, id)
  site$code <- tryCatch(one_line(str2lang(site$text)), error = function(e) "?")
  beside <- tokens[tokens$parent == above(id), ]
  if (above(id) > 0 && any(beside$token %in% c("LEFT_ASSIGN", "EQ_ASSIGN"))) {
    site$target <- utils::getParseText(tokens, beside$id[1])
  }
  formulas <- tokens$parent[tokens$token == "'~'"]
  while (id > 0 && !id %in% formulas) id <- above(id)
  site$in_formula <- id > 0
  site
}

# The site of a running call. `statement` is the srcref of the statement at the top level.
find_site <- function(name, call, caller, statement) {
  all <- sites_of(name)
  codes <- vapply(all, `[[`, "", "code")
  found <- all[codes == one_line(call)]
  if (!length(found) && length(call) > 1) found <- all[codes %in% c(one_line(call[-2]), "?")] # piped
  if (length(found) == 1 && found[[1]]$code != "?") return(found[[1]])
  is_sure <- any(vapply(found, `[[`, "", "code") != "?") # "?" is a call with a pipe's placeholder
  # A package may keep code outside its namespace, as caret does for its models.
  if (!is_sure && is_by_name(call, name) && !is_users(caller)) return(NULL)
  is_written <- length(found) > 0
  if (!is_written) found <- all[codes == ""] # passed to another function, as in sapply(d, sd)
  spans <- c(lapply(rev(sys.calls()), attr, "srcref"), list(statement))
  spans <- Filter(function(span) is.object(span) && file_of(span) %in% names(files), spans)
  for (span in spans) {
    for (site in found) {
      if (is_within(site, span)) return(if (is_written) site else with_text(site, span))
    }
  }
  if (is_sure) return(found[[1]])
  # Nobody wrote this call. It is the user's if update() built it, but not if a watched function did.
  heads <- unlist(lapply(utils::tail(sys.calls(), 8), first_symbol))
  if (watch$depth > 0 && !any(startsWith(heads, "update"))) return(NULL)
  span <- spans[[1]]
  with_text(list(file = file_of(span), line = span[[1]], column = span[[5]]), span)
}

is_by_name <- function(call, name) identical(first_symbol(call), name) || has_head(call[[1]], quote(`::`))

# Whether the frame is the top level, a table of data, or that of a function in the user's files.
is_users <- function(frame) {
  position <- Position(function(other) identical(other, frame), sys.frames())
  if (identical(frame, globalenv()) || is.na(position)) return(TRUE)
  f <- sys.function(position)
  is.primitive(f) || isNamespace(environment(f)) || isTRUE(file_of(attr(f, "srcref")) %in% names(files))
}

file_of <- function(span) attr(span, "srcfile")$filename

is_within <- function(site, span) {
  place <- function(line, column) line * 1e6 + column
  here <- place(site$line, site$column)
  site$file == file_of(span) && here >= place(span[[1]], span[[5]]) && here <= place(span[[3]], span[[6]])
}

with_text <- function(site, span) {
  site$text <- trimws(getSrcLines(attr(span, "srcfile"), site$line, site$line))
  site
}
