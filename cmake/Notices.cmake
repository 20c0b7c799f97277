# The notices of the libraries that are linked in, from the Debian packages that they come from.

# approx_read_notices(VARIABLE PACKAGE...)
function(approx_read_notices variable)
  set(text "")
  foreach(package IN LISTS ARGN)
    set(file /usr/share/doc/${package}/copyright)
    file(READ ${file} notice)
    string(APPEND text "\n==== ${package} ====\n\n${notice}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# libgcc's notice is in libstdc++'s. Of the C library, only the start-up code is linked in.
approx_find_toolchain_file(archive libstdc++.a)
string(REGEX REPLACE ".*/([0-9]+)/libstdc.*" "libstdc++-\\1-dev" libstdcxx "${archive}")
approx_read_notices(in_verifiers libcli11-dev libfast-float-dev libjpeg62-turbo-dev libmd-dev
  libpng-dev libstb-dev nlohmann-json3-dev zlib1g-dev ${libstdcxx} libc6-dev)
string(PREPEND in_verifiers
  "Approx, and each verifier or library that it writes, contains parts of these libraries.\n"
  "This software is based in part on the work of the Independent JPEG Group.\n")
file(CONFIGURE OUTPUT notices/Notices.inc CONTENT "R\"notices(@in_verifiers@)notices\"\n" @ONLY)

approx_read_notices(in_compiler libjemalloc-dev liblld-22-dev)
file(READ /usr/share/common-licenses/Apache-2.0 apache)
set(APPROX_NOTICES ${PROJECT_BINARY_DIR}/notices/NOTICES)
file(CONFIGURE OUTPUT ${APPROX_NOTICES} @ONLY CONTENT
  "@in_verifiers@\napprox-opt alone also contains these.\n@in_compiler@\n@apache@")
