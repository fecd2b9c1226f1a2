cargo_options = []
debian_crates = '/usr/share/cargo/registry'
if fs.is_dir(debian_crates)
  cargo_options += [
    '--config', 'source.crates-io.replace-with="debian"',
    '--config', 'source.debian.directory="@0@"'.format(debian_crates),
  ]
endif

programs += custom_target('bench-rayon',
  input: 'Cargo.toml',
  output: 'release',
  command: [find_program('cargo'), 'build', '--quiet', '--release', '--manifest-path', '@INPUT@',
            '--target-dir', '@OUTDIR@', cargo_options],
  build_always_stale: true,  # Cargo decides.
  build_by_default: true,
)
