add_subdirectory(Simulator)
