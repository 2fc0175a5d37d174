"""Tables, plots, the HTML report, and the model as a program."""
