add_library(ApproxMockModule STATIC MockModule.cpp)
target_link_libraries(ApproxMockModule PUBLIC ApproxModuleAbi)

add_executable(mock-verifier MockVerifier.cpp)
target_link_libraries(mock-verifier PRIVATE ApproxVerifierMain ApproxMockModule)
target_link_options(mock-verifier PRIVATE -static-libstdc++ -static-libgcc)
