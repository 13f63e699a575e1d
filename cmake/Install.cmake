# What `cmake --install` puts where. Nothing installed knows its prefix, so the whole tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(data ${CMAKE_INSTALL_DATAROOTDIR})
set(documents ${data}/doc/stridescope)
set(manual ${PROJECT_BINARY_DIR}/app/manual)

install(TARGETS stridescope EXPORT StridescopeTargets)
install(DIRECTORY assets/examples DESTINATION ${data}/stridescope)
install(FILES README.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents} FILES_MATCHING PATTERN *.md PATTERN *.png)
install(FILES LICENSE DESTINATION ${documents} RENAME copyright)
install(FILES ${manual}/stridescope.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES ${manual}/stridescope.bash DESTINATION ${data}/bash-completion/completions RENAME stridescope)
install(FILES ${manual}/stridescope.fish DESTINATION ${data}/fish/vendor_completions.d)
# Under /usr, Debian's zsh looks only in the second.
foreach(folder IN ITEMS site-functions vendor-completions)
  install(FILES ${manual}/_stridescope DESTINATION ${data}/zsh/${folder})
endforeach()

if(STRIDESCOPE_GUI)
  install(FILES assets/desktop/stridescope.desktop DESTINATION ${data}/applications)
  install(FILES assets/desktop/stridescope.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
  install(FILES assets/desktop/stridescope.xml DESTINATION ${data}/mime/packages)
endif()

# These become part of the executable, and their licences ask to go along.
set(embedded_packages libcli11-dev nlohmann-json3-dev)
if(STRIDESCOPE_GUI)
  list(APPEND embedded_packages fonts-inter fonts-jetbrains-mono libglm-dev libimgui-dev python3-glad)
endif()
foreach(package IN LISTS embedded_packages)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${documents}/licenses RENAME ${package} OPTIONAL)
endforeach()

set(cmake_package ${data}/cmake/Stridescope)
write_basic_package_version_file(StridescopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT StridescopeTargets NAMESPACE Stridescope:: DESTINATION ${cmake_package})
install(FILES cmake/StridescopeConfig.cmake ${PROJECT_BINARY_DIR}/StridescopeConfigVersion.cmake
  DESTINATION ${cmake_package})
