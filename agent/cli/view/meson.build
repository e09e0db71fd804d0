fs = import('fs')
view_dependencies = [
  dependency('ncursesw', required: get_option('command')),
  cc.find_library('csv', has_headers: 'csv.h', required: get_option('command')),
]
chart_library = get_option('dygraphs')
if get_option('command').enabled() and not fs.is_file(chart_library)
  error(chart_library + ' is missing: install libjs-dygraphs, or set -Ddygraphs=FILE')
endif
view_found = view_dependencies[0].found() and view_dependencies[1].found() and fs.is_file(chart_library)
if not view_found
  subdir_done()
endif

# Each asset becomes a list of bytes for report_page.c to include.
page_assets = []
foreach name, source : {'page.html': 'page.html', 'page.css': 'page.css', 'page.js': 'page.js',
                        'dygraph.min.js': chart_library}
  page_assets += custom_target(input: source, output: name + '.inc', capture: true,
    command: ['sh', '-c', 'od -An -v -tu1 "$1" | sed "s/[0-9][0-9]*/&,/g"', 'sh', '@INPUT@'])
endforeach

# Both lists also need config_sources.
view_reader_sources = report_shared_sources + files('analysis.c', 'cell_parse.c', 'live.c',
  'report_text.c', 'run_finder.c', 'run_reader.c', 'table_reader.c', 'top_text.c')
view_sources = [view_reader_sources, page_assets, files('messages.c', 'report_main.c',
  'report_page.c', 'top_main.c', 'top_screen.c')]
