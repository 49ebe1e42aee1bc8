"""rpart's methods: what each makes of a response, and how it reports a node."""
