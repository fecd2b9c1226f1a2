# Cargo fetches rayon from crates.io. With a Rust too old for it, the report lists rayon as not built.
cargo = find_program('cargo', version: '>=1.80', required: false)
if cargo.found()
  programs += custom_target('bench-rayon',
    input: 'Cargo.toml',
    output: 'release',
    command: [cargo, 'build', '--quiet', '--release', '--locked', '--manifest-path', '@INPUT@',
              '--target-dir', '@OUTDIR@'],
    build_always_stale: true,  # Cargo decides.
    build_by_default: true,
  )
endif
