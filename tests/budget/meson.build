suites += {'budget': [files('test_budget.c'), budget_sources]}
