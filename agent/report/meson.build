report_sources = files()
