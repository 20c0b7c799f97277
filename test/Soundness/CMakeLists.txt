foreach(suite segment radius regions mutants)
  add_test(NAME soundness-${suite}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${suite} --compiler $<TARGET_FILE:approx-opt>)
endforeach()
