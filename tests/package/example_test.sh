#!/usr/bin/env bash
# Usage: example_test.sh BUILD_FOLDER | --git URL
#
# Takes examples/saxpy through its README, outside the checkout: against a package that was made from
# the build folder and unpacked elsewhere, or against twinptx fetched and built from git.
set -euo pipefail
root=$(dirname "$(dirname "$(dirname "$(realpath "$0")")")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TWINPTX_CACHE=$work/cache

if [[ $1 == --git ]]; then
  from=-DTWINPTX_GIT_URL=$2
else
  cpack --config "$1/CPackConfig.cmake" -B "$work/packages"
  dpkg-deb --contents "$work"/packages/*.deb | grep -c './usr/bin/twinptx$'
  mkdir "$work/moved here"
  tar --extract --strip-components 1 --file "$work"/packages/*.tar.gz --directory "$work/moved here"
  from="-DCMAKE_PREFIX_PATH=$work/moved here"
fi

cp -r "$root/examples/saxpy" "$work/example"
cd "$work/example"
cat >>CMakeLists.txt <<'EOF'
if(NOT TARGET twinptx::kernels OR NOT TARGET twinptx::reverse)
  message(FATAL_ERROR "A name of the header library is missing.")
endif()
if(LATE)
  target_sources(saxpy PRIVATE late.cu)
endif()
EOF
cmake -B build -G Ninja "$from"
cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error

# The depfiles show whose headers were read.
if [[ $1 != --git ]] && ninja -C build -t deps | grep -F "$root/harness"; then
  echo "The package reads files of the checkout." && exit 1
fi

sed -i 's/__launch_bounds__(threads, 1)/__launch_bounds__(threads, 8)/' saxpy.cu
if ctest --test-dir build --output-on-failure -R saxpy.check >failure.log; then
  echo "The spill passed the gate." && exit 1
fi
grep -E 'saxpy.cu:9: error: .*registers spill to local memory' failure.log
grep -F '__launch_bounds__(256, 8) allows 32 registers' failure.log
grep -F "/build' --target saxpy_update_goldens" failure.log

cmake --build build --target saxpy_update_goldens
ctest --test-dir build --output-on-failure -R saxpy.check

# A source that is added after twinptx_check is checked too.
touch late.cu
cmake -B build -DLATE=ON
ctest --test-dir build --show-only --verbose -R saxpy.check | grep -F late.cu

# Without enable_testing(), ctest would find nothing and pass.
if cmake -B build 2>&1 | grep -F 'enable_testing'; then exit 1; fi
sed -i '/^enable_testing/d' CMakeLists.txt
cmake -B build 2>&1 | grep -F 'ctest will not see the tests of saxpy'
