budget_sources = files()
