# What `cmake --install` and CPack deliver. approx-opt holds the runtime and its headers, so it is
# all that a user's build needs.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_executable(Approx::approx-opt ALIAS approx-opt)
include(${CMAKE_CURRENT_LIST_DIR}/ApproxAddVerifier.cmake)

# Debian keeps MLIR's library outside the loader's path.
set_target_properties(approx-opt PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  return() # python/CMakeLists.txt lays out the wheel.
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Approx)
install(TARGETS approx-opt EXPORT ApproxTargets)
install(EXPORT ApproxTargets NAMESPACE Approx:: DESTINATION ${package_folder})
write_basic_package_version_file(ApproxConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ApproxConfig.cmake cmake/ApproxAddVerifier.cmake
  ${PROJECT_BINARY_DIR}/ApproxConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY docs/ TYPE DOC)
install(FILES ${APPROX_NOTICES} TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME approx)
set(CPACK_PACKAGE_VENDOR Approx)
set(CPACK_PACKAGE_CONTACT "The Approx project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiles a neural network into its own verifier")
set(CPACK_PACKAGE_DESCRIPTION
  "approx-opt turns an ONNX model into a program, library or CUDA source that bounds its outputs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
