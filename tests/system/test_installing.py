"""Keel from its .deb, its tarball and a clone, used outside the checkout. No test changes this system."""

import json
import os
import re
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from adopting import UNSET, AdoptionTest, greeting, output
from harness import KEEL, SOURCE, TREE, on_cluster, quoted, run
from jobs import needs

VERSION = output(KEEL, "--version").split()[1]
SCRATCH = tempfile.TemporaryDirectory(prefix="keel-packages-")
PACKAGES = Path(SCRATCH.name).resolve()
UNPACKED = PACKAGES / "unpacked tree"
MODULE_COMMAND = 'module() { eval "$(modulecmd bash "$@")"; }'

needs_git = unittest.skipUnless((SOURCE / ".git").exists() and shutil.which("git"),
                                "needs git and a checkout: an unpacked release has nothing to clone")


def setUpModule():
    for configuration in ("CPackConfig.cmake", "CPackSourceConfig.cmake"):
        output("cpack", "--config", TREE / configuration, "-B", PACKAGES)
    UNPACKED.mkdir()
    output("tar", "-C", UNPACKED, "--strip-components=1", "-xf", *PACKAGES.glob("keel-*-linux-*.tar.gz"))


def path_with(tree):
    return {"PATH": f"{tree}/bin:{os.environ['PATH']}"}


def letters_of(text):
    """The text without what a manual page lays out differently."""
    return re.sub(r"[\s`:]", "", text)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Tarball(AdoptionTest):
    def test_the_demo_runs(self):
        self.check_demo(UNPACKED)

    def test_keel_finds_its_helpers_and_rules(self):
        info = json.loads(self.output(UNPACKED / "bin/keel", "info", "--json"))
        self.assertEqual(info["prefix"], str(UNPACKED))
        self.assertTrue(info["networks"]["found"], info["networks"])
        self.assertIn("oom-killed", self.output(UNPACKED / "bin/keel", "explain", "--causes"))

    def test_cmake_finds_it_for_c_and_fortran(self):
        self.output("cmake", "-S", ".", "-B", "out", env=path_with(UNPACKED))
        self.output("cmake", "--build", "out")
        for program in ("out/hello_c", "out/hello_fortran"):
            self.assertEqual(self.output(program), greeting(1))
        self.output("ctest", "--test-dir", "out", "--no-tests=error")

    def test_pkg_config_finds_it_for_each_language_and_abi(self):
        self.output("make", "-f", "pkg-config.mk", env={"PKG_CONFIG_PATH": f"{UNPACKED}/lib/pkgconfig"})
        for program in ("./by_c", "./by_cxx", "./by_abi", "./by_fortran"):
            self.assertEqual(self.output(program), greeting(1))
        self.assertIn("libmpi_abi.so.1", self.output("ldd", "by_abi"))

    @needs("autoconf")
    def test_autoconf_takes_mpicc_for_the_compiler(self):
        self.output("autoconf")
        self.output("./configure", "CC=mpicc", env=path_with(UNPACKED))
        self.output("make", "-f", "configured.mk", env=path_with(UNPACKED))
        self.assertEqual(self.output("./configured"), greeting(1))


@needs("modulecmd")
class Module(AdoptionTest):
    def test_a_link_to_it_loads_and_unloads(self):
        (self.folder / "site/keel").mkdir(parents=True)
        (self.folder / "site/keel" / VERSION).symlink_to(UNPACKED / "share/modulefiles/keel" / VERSION)
        show = 'echo "$(type -P mpicc),${MPI_HOME-},${SLURM_MPI_TYPE-},${LD_LIBRARY_PATH-}"'
        script = "\n".join([MODULE_COMMAND, 'module use "$PWD/site"', show, "module load keel", show,
                            "module unload keel", show])
        for chosen, loaded in ((None, "pmi2"), ("pmix", "pmix")):
            printed = self.output("bash", "-ec", script, env={"SLURM_MPI_TYPE": chosen})
            before, during, after = printed.splitlines()
            self.assertEqual(during, f"{UNPACKED}/bin/mpicc,{UNPACKED},{loaded},{UNPACKED}/lib")
            self.assertEqual(after, before)

    def test_own_mpi_takes_it_off_the_library_path(self):
        path = {"LD_LIBRARY_PATH": f"/first:{UNPACKED}/lib::/last"}
        printed = self.output(KEEL, "run", "--own-mpi", "-n", 1, "printenv", "LD_LIBRARY_PATH", env=path)
        self.assertEqual(printed, "/first::/last\n")

    @needs("mpicc.mpich", "srun")
    def test_srun_then_starts_a_program_that_was_built_for_mpich(self):
        self.output("mpicc.mpich", "hello.c", "-o", "hello")
        script = "\n".join([MODULE_COMMAND, quoted("module", "use", UNPACKED / "share/modulefiles"),
                            "module load keel", "srun -Q -N2 -n4 ./hello"])
        result = on_cluster(script, hosts=2, slurm=True, cwd=self.folder, env=UNSET)
        self.assertRegex(result.stdout, r"\AKeel, header \d, 4 ranks\n\Z", result.stderr)


class Help(AdoptionTest):
    def page(self, name):
        text = self.output("mandoc", "-Tascii", "-Wwarning", UNPACKED / f"share/man/man1/{name}.1")
        return re.sub(".\b", "", text)

    def completions(self, *words):
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); complete -p "$1" >&2;'
                  '_keel "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        source = UNPACKED / "share/bash-completion/completions/keel"
        return self.output("bash", "-ec", script, source, *words, env=path_with(UNPACKED)).split()

    @needs("mandoc")
    def test_every_program_has_a_page_with_every_word_of_its_help(self):
        helps = {f"keel-{name}": (KEEL, name, "--help") for name in self.completions("keel", "")}
        for program in (UNPACKED / "bin").iterdir():
            is_launcher = program.resolve().name == "keel"
            helps[program.name] = (program, "--help" if is_launcher else "-showme:help")
        for name, command in helps.items():
            with self.subTest(name):
                wanted = letters_of(self.output(*command).removeprefix("Usage:"))
                self.assertIn(wanted, letters_of(self.page(name).replace("DESCRIPTION", "")))
        for setting in json.loads(self.output(KEEL, "info", "--json"))["settings"]:
            self.assertIn(setting["name"], self.page("keel-info"))

    def test_every_link_of_the_manual_leads_somewhere(self):
        for page in (UNPACKED / "share/doc/keel").rglob("*.md"):
            for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_completion(self):
        for words, offered in [(("keel", "ex"), ["explain"]),
                               (("keel", "run", "--time"), ["--timeout", "--time"]),
                               (("keel", "run", "-n", "4", "--cpus-per-p"), ["--cpus-per-proc"]),
                               (("keel", "run", "-m", ""), ["block", "cyclic"]),
                               (("keel", "run", "./"), []),
                               (("keel", "check", "--hostf"), ["--hostfile"]),
                               (("keel", "nodes", "f"), ["forget"]),
                               (("mpiexec", "-pern"), ["-pernode"])]:
            with self.subTest(words):
                self.assertEqual(self.completions(*words), offered)


# Whatever dpkg writes goes into a tmpfs, and ends with the mount namespace.
IN_OVERLAYS = """
mkdir layers
mount -n -t tmpfs layers layers
for folder in usr etc var; do
    mkdir layers/$folder layers/$folder.work
    mount -nt overlay -o lowerdir=/$folder,upperdir=layers/$folder,workdir=layers/$folder.work top /$folder
done
PATH=/usr/sbin:/usr/bin:/sbin:/bin
defaults() { readlink -f /usr/bin/mpicc /usr/bin/mpiexec; ldd for_mpich | cut -d '(' -f 1; }

mpicc.mpich hello.c -o for_mpich
defaults >before
dpkg --no-triggers --install "$1"
ldconfig -X
defaults >beside

mpicc.keel -O2 /usr/lib/keel/share/doc/keel/examples/heat.c -o heat -lm
keel run -n 4 ./heat >demo
mpiexec.keel -n 2 ./for_mpich >redirected
make -f pkg-config.mk by_c by_fortran
./by_c >found
./by_fortran >>found
update-alternatives --set mpi /usr/bin/mpicc.keel
mpif90 -show >chosen
dpkg --listfiles keel | xargs -d '\\n' stat -L --format=%n >files

dpkg --no-triggers --purge keel
defaults >after
find /usr/bin /usr/lib/keel /etc/alternatives -name '*keel*' -o -lname '*keel*' >left 2>/dev/null || true
"""


@needs("dpkg-shlibdeps", "file")
class Debian(AdoptionTest):
    def setUp(self):
        super().setUp()
        self.package, = PACKAGES.glob("keel_*.deb")

    def test_it_depends_on_what_it_links_and_on_no_mpi(self):
        depends = self.output("dpkg-deb", "--field", self.package, "Depends")
        for library in ("libc6", "libhwloc", "libevent-core", "libjansson", "libpcre2", "libdw", "libelf"):
            self.assertIn(library, depends)
        self.assertNotRegex(depends, "mpi|fabric|ucx|pmix")

    @needs("mpicc.mpich")
    @unittest.skipUnless(os.geteuid() == 0, "only root can install a package")
    def test_it_installs_beside_mpich_and_leaves_it_alone(self):
        self.output("unshare", "--mount", "bash", "-ec", IN_OVERLAYS, "-", self.package)

        def seen(name):
            return (self.folder / name).read_text()
        self.assert_solves(seen("demo"))
        self.assertRegex(seen("redirected"), r"\AKeel, header \d, 2 ranks\n\Z")
        self.assertEqual(seen("found"), greeting(1) * 2)
        self.assertIn("-I/usr/lib/keel/include", seen("chosen"))
        for name in ("man1/keel-run.1", "bash-completion/completions/keel", f"modulefiles/keel/{VERSION}"):
            self.assertRegex(seen("files"), f"(?m)^/usr/share/.*{name}$")
        self.assertEqual(seen("beside"), seen("before"))
        self.assertEqual(seen("after"), seen("before"))
        self.assertEqual(seen("left"), "")


@needs_git
class Source(AdoptionTest):
    def setUp(self):
        """A repository of the source as it is now, changes that have not been committed included."""
        super().setUp()
        self.repository = self.folder / "keel.git"
        self.output("git", "init", "--bare", self.repository)
        self.git = ("git", "--git-dir", self.repository, "--work-tree", SOURCE, "-c", "core.compression=0",
                    "-c", "user.name=Keel's tests", "-c", "user.email=", "-c", "commit.gpgSign=false")

    def test_the_release_tarball_has_the_source_and_no_build(self):
        with tarfile.open(PACKAGES / f"keel-{VERSION}.tar.gz") as release:
            names = {member.name.partition("/")[2] for member in release if not member.isdir()}
        wanted = output(*self.git, "ls-files", "-z", "--others", "--exclude-standard", cwd=SOURCE)
        self.assertEqual({"REVISION", *filter(None, wanted.split("\0"))} - names, set())
        self.assertEqual([name for name in names if re.match(r"build[^/]*/|\.git/", name)], [])

    def test_a_clone_installs_without_optional_parts_and_works_when_moved(self):
        clone = self.folder / "a clone"
        self.output(*self.git, "add", "--all")
        self.output(*self.git, "commit", "--no-verify", "--message", "Take the source as it is")
        self.output("git", "clone", f"file://{self.repository}", clone)

        # Unoptimised, to be quick. CMake is kept from finding any header, and has no Fortran compiler.
        flags = ("-DCMAKE_BUILD_TYPE=None "
                 "-DCMAKE_FIND_ROOT_PATH=/nowhere -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY")
        printed = self.output("make", "-C", clone, "install", f"CMAKE_FLAGS={flags}", "JOBS=2",
                              f"DESTDIR={self.folder}/stage", "PREFIX=/opt/it's a `keel`", timeout=800,
                              env={"CFLAGS": "-O0 -pipe", "FC": "false", "INSTALL_MISSING": "no"})
        self.output("make", "-C", clone, "--old-file=all", "install", "PREFIX=~/my keel",
                    env={"HOME": str(self.folder)})
        self.assertTrue((self.folder / "my keel/bin/keel").exists())
        tree = (self.folder / "stage/opt/it's a `keel`").rename(self.folder / "moved tree")
        shutil.rmtree(clone)

        self.check_demo(tree)
        info = self.output(tree / "bin/keel", "info")
        for part in ("libfabric", "ucx", "pmix", "fortran"):
            self.assertRegex(printed, f"Building without {part}: .* was not found")
            self.assertRegex(info, f"left out: +{part}: .* was not found")
        self.assertEqual(re.findall(r"transport: +(\w+)", info), ["shm"])
        self.assertFalse((tree / "bin/mpifort").exists())
        refused = run(tree / "bin/keel", "run", "-n", 2, self.folder / "heat", env={"KEEL_TRANSPORTS": "ofi"})
        self.assertIn("built without libfabric", refused.stderr)
