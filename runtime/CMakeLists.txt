add_library(ApproxModuleAbi INTERFACE)
target_include_directories(ApproxModuleAbi INTERFACE include)

# A verifier needs only libc and libm, so every other library is a header or an archive.
# cmake/Notices.cmake lists the package of each.
find_package(nlohmann_json 3.11 REQUIRED)
find_path(APPROX_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_library(APPROX_ZLIB_ARCHIVE libz.a REQUIRED)
find_library(APPROX_PNG_ARCHIVE libpng16.a REQUIRED)
find_library(APPROX_JPEG_ARCHIVE libjpeg.a REQUIRED)
find_library(APPROX_MD_ARCHIVE libmd.a REQUIRED)
find_library(APPROX_STB_ARCHIVE libstb.a REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(freestanding|library)/[^/]*$")
add_library(ApproxRuntime STATIC ${sources})
target_include_directories(ApproxRuntime PUBLIC src)
target_include_directories(ApproxRuntime SYSTEM PRIVATE ${APPROX_FAST_FLOAT_INCLUDE})
set_source_files_properties(src/support/Notices.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/notices)
target_compile_options(ApproxRuntime PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(ApproxRuntime
  PUBLIC ApproxModuleAbi
  PRIVATE nlohmann_json::nlohmann_json ${APPROX_PNG_ARCHIVE} ${APPROX_JPEG_ARCHIVE}
    ${APPROX_ZLIB_ARCHIVE} ${APPROX_MD_ARCHIVE} ${APPROX_STB_ARCHIVE})

# Only for emitted libraries, where no other code sees its `operator new`.
add_library(ApproxRecycler OBJECT src/library/Recycler.cpp)
