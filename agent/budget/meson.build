budget_sources = files('budget.c')
