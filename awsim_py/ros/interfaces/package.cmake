# The CMakeLists.txt of each generated package. PACKAGE, FILES and DEPENDENCIES come from outside.
cmake_minimum_required(VERSION 3.16)
project(${PACKAGE} C CXX)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(dependency IN LISTS DEPENDENCIES)
  find_package(${dependency} REQUIRED)
endforeach()

rosidl_generate_interfaces(${PROJECT_NAME} ${FILES} DEPENDENCIES ${DEPENDENCIES})

# The ROS wheels export include directories that existed only on the machine that built them.
get_directory_property(imported IMPORTED_TARGETS)
foreach(target IN LISTS imported)
  get_target_property(directories ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(directories)
    list(FILTER directories EXCLUDE REGEX "^/opt/python/")
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${directories}")
  endif()
endforeach()

ament_package()
