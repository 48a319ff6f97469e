"""Train agents from a user's files, and show how well they do on rows they have not seen."""
