# Lays out the package in python/ under the build folder, where it can be imported, and in a wheel.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS
  native/Analyses.cpp native/Columns.cpp native/Model.cpp native/Request.cpp)
target_link_libraries(_native PRIVATE ApproxRuntime)
# Debian's archives link into a shared object only if it does not export them.
target_link_options(_native PRIVATE -Wl,--exclude-libs,ALL,--gc-sections)

set(package ${CMAKE_CURRENT_BINARY_DIR}/approxnn)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(_native approx-opt)
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/approx-opt ${package}/bin/approx-opt SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS approxnn/*.py approxnn/*.pyi approxnn/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# The module also contains nanobind, and its hash table.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import importlib.metadata as m
print(*(file.read_text() for file in m.files('nanobind') if file.name == 'LICENSE'), sep='\\n')"
  OUTPUT_VARIABLE nanobind_notice COMMAND_ERROR_IS_FATAL ANY)
file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h robin_map)
string(REGEX REPLACE "#ifndef.*" "" robin_map_notice "${robin_map}")
file(READ ${APPROX_NOTICES} notices)
file(CONFIGURE OUTPUT ${package}/NOTICES @ONLY
  CONTENT "@notices@\n==== nanobind ====\n\n@nanobind_notice@\n@robin_map_notice@")

if(SKBUILD)
  install(TARGETS _native DESTINATION approxnn)
  install(TARGETS approx-opt DESTINATION approxnn/bin)
  install(FILES ${package}/NOTICES DESTINATION approxnn)
endif()
