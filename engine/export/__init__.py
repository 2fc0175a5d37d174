"""Taking a result away: tables, plots, a report, and the model as a program of its own."""
