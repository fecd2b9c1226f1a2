# shellcheck shell=bash
# Runs named stages side by side, one per core, and counts their results.
#
#   stage NAME COMMAND...   starts COMMAND (a program or a function) once a core is free
#   await_stage NAME        waits for that stage; its status is the stage's
#   finish_stages           waits for all, prints their times and 'N passed, N failed'; fails if any stage did
#
# A stage's output is printed whole when it ends. It counts as one check, unless its own last line is such a count.

stage_dir=$(mktemp -d)
stage_names=()
declare -A running_stages=() stage_status=()

# Background jobs of a script ignore Ctrl-C. With job control each is a process group, which can be ended as a whole.
stop_stages() {
  local pid
  for pid in "${running_stages[@]}"; do
    kill -- "-$pid" 2>/dev/null || true
  done
  rm -rf "$stage_dir"
}
trap stop_stages EXIT

# The subshell must stand outside any condition, where Bash would ignore its set -e.
run_logged() {
  (
    set -e
    "${@:2}"
  ) >"$stage_dir/$1.log" 2>&1
}

run_stage() {
  local TIMEFORMAT='%0R %0U %0S'
  set +e
  { time run_logged "$@"; } 2>"$stage_dir/$1.time"
}

# Waits until a stage has ended, and prints it.
reap_stage() {
  local name
  while true; do
    for name in "${!running_stages[@]}"; do
      kill -0 "${running_stages[$name]}" 2>/dev/null && continue
      stage_status[$name]=0
      wait "${running_stages[$name]}" || stage_status[$name]=$?
      unset "running_stages[$name]"
      echo "==== $name"
      sed 's/^/  /' "$stage_dir/$name.log"
      return
    done
    sleep 0.2
  done
}

stage() {
  while ((${#running_stages[@]} >= $(nproc))); do reap_stage; done
  echo "Starting $1"
  stage_names+=("$1")
  set -m
  run_stage "$@" </dev/null &
  set +m
  running_stages[$1]=$!
}

await_stage() {
  while [[ ${running_stages[$1]:-} ]]; do reap_stage; done
  return "${stage_status[$1]}"
}

finish_stages() {
  local name verdict wall user system stage_passed stage_failed passed=0 failed=0
  while ((${#running_stages[@]} > 0)); do reap_stage; done
  echo
  for name in "${stage_names[@]}"; do
    stage_passed=$((stage_status[$name] == 0))
    stage_failed=0
    if [[ $(tail -n 1 "$stage_dir/$name.log") =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed ]]; then
      stage_passed=${BASH_REMATCH[1]}
      stage_failed=${BASH_REMATCH[2]}
    fi
    if ((stage_status[$name] != 0 && stage_failed == 0)); then stage_failed=1; fi
    if ((stage_failed == 0)); then verdict=ok; else verdict=FAILED; fi
    read -r wall user system < <(tail -n 1 "$stage_dir/$name.time")
    printf '%-16s %-6s %4d s, %4d s of CPU\n' "$name" "$verdict" "$wall" $((user + system))
    passed=$((passed + stage_passed))
    failed=$((failed + stage_failed))
  done
  echo "Total: $SECONDS s"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
