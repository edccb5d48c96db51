# One line per module, lowest first. docs/architecture.md says what each is for.

twinptx_module(support LINKS twinptx_dep::xxhash)
target_link_libraries(twinptx_support PUBLIC fmt::fmt-header-only Threads::Threads)

twinptx_module(model USES support)
