config_sources = files()
