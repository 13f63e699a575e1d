stridescope_library(stridescope_report PUBLIC stridescope_repair PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(stridescope_report PUBLIC STRIDESCOPE_VERSION="${PROJECT_VERSION}")
