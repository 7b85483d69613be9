#include "tuner/worker/spawn.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/device/process.h"
#include "tuner/worker/protocol.h"

static bool from_self;

void frt_spawn_from_self(void)
{
    from_self = true;
}

/* In a build folder the program lies beside the library; once installed, in a bin above it. */
static bool find_near_library(char path[PATH_MAX])
{
    static const char *const places[] = {"frtune", "../bin/frtune", "../../bin/frtune"};
    Dl_info library;
    char file[PATH_MAX];
    if (!dladdr(&from_self, &library) || !realpath(library.dli_fname, file))
        return false;
    const char *folder = dirname(file);
    for (int i = 0; i < FRT_COUNT(places); i++) {
        char candidate[PATH_MAX];
        frt_format(candidate, sizeof candidate, "%s/%s", folder, places[i]);
        if (frt_process_find(candidate, path))
            return true;
    }
    return false;
}

static frt_status find_program(char path[PATH_MAX], frt_error *err)
{
    /* This name holds even if the file is replaced meanwhile. */
    if (from_self && frt_process_find("/proc/self/exe", path))
        return FRT_OK;
    const char *chosen = getenv("FRTUNE_PROGRAM");
    if (chosen && chosen[0]) {
        if (frt_process_find(chosen, path))
            return FRT_OK;
        return frt_fail(err, FRT_EDEVICE, "FRTUNE_PROGRAM is '%s', which is not a program", chosen);
    }
    if (find_near_library(path) || frt_process_find("frtune", path))
        return FRT_OK;
    return frt_fail(err, FRT_EDEVICE,
                    "tuning runs kernels in the frtune program, which is neither beside the "
                    "library nor on the PATH; name it in FRTUNE_PROGRAM");
}

/* The caller's environment, with `settings` in place of any variables of the same names. */
static char **environment_with(char **settings, int nsettings)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **all = (char **)frt_calloc(count + (size_t)nsettings + 1, sizeof *all);
    if (!all)
        return NULL;
    memcpy((void *)all, (void *)settings, (size_t)nsettings * sizeof *all);
    size_t kept = (size_t)nsettings;
    for (size_t i = 0; i < count; i++) {
        bool replaced = false;
        for (int s = 0; s < nsettings; s++)
            replaced |= strncmp(environ[i], settings[s], strcspn(settings[s], "=") + 1) == 0;
        if (!replaced)
            all[kept++] = environ[i];
    }
    return all;
}

/* Under OMP_PROC_BIND this thread is held to one core, and a child would inherit that. */
static bool widen_affinity(cpu_set_t *before)
{
    if (omp_get_num_places() == 0 || sched_getaffinity(0, sizeof *before, before) != 0)
        return false;
    cpu_set_t all = *before;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cores[CPU_SETSIZE];
        int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return false;
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < count; i++)
            CPU_SET(cores[i], &all);
    }
    return sched_setaffinity(0, sizeof all, &all) == 0;
}

/* Returns an errno. Whatever a kernel prints stays out of the tuner's own output. */
static int spawn(const char *path, char **environment, int socket, int printed, pid_t *out)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, printed, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, FRT_WORKER_SOCKET);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    char *argv[] = {"frtune", "worker", NULL};
    cpu_set_t before;
    bool widened = widen_affinity(&before);
    int failure = posix_spawn(out, path, &actions, &attributes, argv, environment);
    if (widened)
        sched_setaffinity(0, sizeof before, &before);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

frt_status frt_spawn_worker(const frt_device_info *device, bool compiles_only, int socket,
                            int printed, pid_t *out, frt_error *err)
{
    char path[PATH_MAX];
    FRT_TRY(find_program(path, err));

    char threads[32];
    bool one_thread = compiles_only || device->threads == 0;
    frt_format(threads, sizeof threads, "OMP_NUM_THREADS=%d", one_thread ? 1 : device->threads);
    char *settings[] = {threads, "OMP_PROC_BIND=false"};
    char **environment = environment_with(settings, one_thread ? 2 : 1);
    if (!environment)
        return frt_no_memory(err);
    int failure = spawn(path, environment, socket, printed, out);
    free((void *)environment);
    if (failure != 0)
        return frt_fail(err, FRT_EDEVICE, "cannot start the worker %s: %s", path,
                        strerror(failure));
    return FRT_OK;
}

void frt_kill_descendants(pid_t worker)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    for (const struct dirent *entry = readdir(processes); entry; entry = readdir(processes)) {
        int64_t pid = 0;
        if (!frt_parse_int(entry->d_name, &pid) || pid == worker || getsid((pid_t)pid) != worker)
            continue;
        /* By group where there is one, which also catches a child that is being born. */
        pid_t group = getpgid((pid_t)pid);
        kill(group > 1 && group != worker ? -group : (pid_t)pid, SIGKILL);
    }
    closedir(processes);
}
