"""What a contest is made of: the kinds of question, and the `Panel` that holds their forecasts."""
