# CMake does the building; this file only gives the everyday commands short names.

PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-plain test-sanitized test-address test-networks test-aarch64 test-long coverage lint format bench install package clean
.NOTPARALLEL:

# It configures every time, to find the headers and compilers that have been installed since.
all:
	@tools/require build nodes
	@cmake -S . -B build $(CMAKE_FLAGS)
	@MAKEFLAGS=--silent cmake --build build --parallel $(JOBS)

demo: all
	build/bin/mpicc -O2 examples/heat.c -o build/heat -lm
	build/bin/keel run -n 4 build/heat

test: test-plain test-sanitized

test-plain:
	@tools/require build nodes package test
	@tools/require-peers
	@tools/run-tests build plain

test-sanitized:
	@tools/require build nodes test
	@tools/run-tests build-address address,undefined -L sanitized
	@tools/run-tests build-thread thread -L sanitized

test-address:
	@tools/require build nodes test
	@tools/require-peers
	@tools/run-tests build-address address,undefined -E system/installing

test-networks:
	@tools/require build nodes test
	@tools/require-peers
	@tools/run-tests build plain -C networks -L network

test-aarch64: all
	@tools/require aarch64
	@tools/test-aarch64 build/bin/keel

test-long:
	@tools/require build nodes test long
	@tools/run-tests build plain -C long -L long --verbose -R '^long/$(ONLY)'

# system/installing builds a Keel of its own, which counts nothing.
coverage:
	@tools/require build nodes test coverage
	@tools/require-peers
	@rm -rf build-coverage/counts
	@tools/run-tests build-coverage coverage -E system/installing
	@tools/coverage build-coverage

lint:
	@tools/require build nodes test lint
	@tools/lint

format:
	@tools/require lint
	@tools/lint --fix

bench: all
	@tools/require bench
	bench/compare --save build/bench/speed
	bench/compare --suite sweep --rounds 7 --peers openmpi-ucx,impi --save build/bench/sweep
	build/bin/mpicc -O2 bench/probes/bare.c -o build/bench/bare
	build/bin/keel run -n 2 build/bench/bare
	bench/compare --suite applications --save build/bench/applications
	bench/compare --suite startup
	bench/imb MPI1 --save build/bench/imb
	bench/imb RMA --rounds 3 --save build/bench/one-sided
	bench/files
	bench/footprint
	bench/scale

# Only bash expands the ~ of PREFIX=~/keel.
install: export FOLDER = $(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ^~,$(HOME),^$(PREFIX)),$(PREFIX))
install: all
	@cmake --install build --prefix "$$FOLDER"

package: all
	@tools/require package
	@cpack --config build/CPackConfig.cmake -B build/packages
	@cpack --config build/CPackSourceConfig.cmake -B build/packages

clean:
	rm -rf build build-address build-thread build-aarch64 build-coverage build-lint
