jdk = get_option('jdk')
if jdk == ''
  javac = run_command('readlink', '-f', find_program('javac').full_path(), check: true)
  jdk = fs.parent(fs.parent(javac.stdout().strip()))
endif
# As system headers, so that our warnings are about our code.
jdk_headers = declare_dependency(
  compile_args: ['-isystem', jdk / 'include', '-isystem', jdk / 'include' / 'linux'])
cc.has_header('jvmti.h', dependencies: jdk_headers, required: true)

java_sources = files('enforce/java/io/cpuwarden/boot/Hooks.java')
foreach name : ['Agent', 'Budget', 'BudgetExceededException', 'Cpu', 'GentleCancel', 'Hook',
    'Player', 'StopError', 'Turn', 'Usage', 'package-info']
  java_sources += files('api/java/io/cpuwarden' / name + '.java')
endforeach
java = custom_target('java',
  input: java_sources,
  output: ['cpuwarden.jar', 'boot_classes.h'],
  command: [find_program('build-java'), jdk, meson.project_version(), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: [get_option('datadir') / 'java', false])

agent_sources = files('entry.c', 'api/natives.c')
foreach module : ['os', 'jvm', 'meter', 'profile', 'enforce', 'warden']
  subdir(module)
endforeach

# nodelete: the JVM unloads a library whose attach failed, even with its threads running.
shared_library('cpuwarden', agent_sources, budget_sources, config_sources, report_sources, java[1],
  include_directories: headers,
  dependencies: [jdk_headers, dependency('threads')],
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
  override_options: ['b_lto=true'],
  install: true)
