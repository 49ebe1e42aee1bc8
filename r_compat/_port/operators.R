# Operators on compositions. A stand-in for `+` would slow every sum, so their methods are replaced.

OPERATOR_METHODS <- paste0(c("+", "-", "*", "/"), ".acomp")

watch_operators <- function(is_on) {
  if (!isNamespaceLoaded("compositions")) return()
  table <- baseenv()[[".__S3MethodsTable__."]]
  for (name in OPERATOR_METHODS) {
    real <- getExportedValue("compositions", name)
    table[[name]] <- if (is_on) operator_stand_in(name, real) else real
  }
}

operator_stand_in <- function(name, real) {
  force(name)
  force(real)
  function(x, y) {
    result <- if (missing(y)) real(x) else real(x, y)
    caller <- parent.frame()
    if (watch$busy || isNamespace(topenv(caller))) return(result)
    call <- `[[<-`(bare(sys.call()), 1, as.name(substr(name, 1, 1)))
    span <- watch$statement
    key <- paste(file_of(span), span[[1]], one_line(call))
    count <- watch$counts[[key]] <- (watch$counts[[key]] %or% 0) + 1
    if (count > watch$settings$repeats) return(result)
    values <- if (missing(y)) list(x = x) else list(x = x, y = y)
    argument <- function(value, code) list(code = code, value = value, seen = TRUE)
    keep(value = result, is_due = TRUE, list(
      `function` = paste0("compositions::", name), site = key, file = file_of(span),
      line = span[[1]], text = one_line(call), turn = count, classes = .class2(x),
      arguments = Map(argument, values, as.list(call)[-1]), result = result
    ))
    result
  }
}
