/* The single executable on Linux and macOS. It carries a frozen Mematrix, unpacks it into the cache folder once,
 * and then replaces itself with it, so the process id, the streams, signals and the exit code are the program's own.
 *
 *   <cache>/mematrix/program/BUILD/         the files; BUILD is a hash of them, so no other build is ever run
 *   <cache>/mematrix/program/BUILD.lock     shared by every process that runs from them
 *   <cache>/mematrix/program/.unpacking     held by the one process that writes
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#define CACHE_IN_HOME "Library/Caches"
#define DATA_SECTION ".const_data"
#else
#define CACHE_IN_HOME ".cache"
#define DATA_SECTION ".section .rodata"
#endif

struct file {
    const char *name;
    mode_t mode;
    size_t size, offset, packed_size;
};

#include "payload.h" /* BUILD and FILES, written by pack.py */

/* Linked in and not appended, so that `strip` and code signing keep it. */
__asm__(DATA_SECTION "\n.globl mematrix_payload\nmematrix_payload:\n.incbin \"payload.bin\"\n.text");
extern const unsigned char payload[] __asm__("mematrix_payload");

#define FILE_COUNT (sizeof FILES / sizeof *FILES)
/* Two builds that are used in turn must not delete each other at every start. */
#define KEEP_SECONDS (24 * 60 * 60)

static bool join(char *path, const char *folder, const char *name, const char *suffix) {
    if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX) return true;
    errno = ENAMETOOLONG;
    return false;
}

/* A failure shows when the folder is used. */
static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* We run what is in this folder, so nobody else may be able to write there. */
static bool make_private_folder(char *path) {
    struct stat found;
    if (lstat(path, &found) != 0) {
        make_parents(path);
        if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &found) != 0) return false;
    }
    errno = EACCES;
    return S_ISDIR(found.st_mode) && found.st_uid == geteuid() && !(found.st_mode & (S_IWGRP | S_IWOTH));
}

/* The descriptor that holds the lock, or -1. It is never one of the standard streams, even if those are closed. */
static int lock(const char *root, const char *name, const char *suffix, int how) {
    char path[PATH_MAX];
    if (!join(path, root, name, suffix)) return -1;
    int opened = open(path, O_CREAT | (how == LOCK_SH ? O_RDONLY : O_RDWR), 0600);
    if (opened < 0) return -1;
    int held = fcntl(opened, F_DUPFD, STDERR_FILENO + 1);
    close(opened);
    if (held < 0 || flock(held, how) == 0) return held;
    close(held);
    return -1;
}

static bool is_in_place(const char *folder, const struct file *file) {
    char path[PATH_MAX];
    struct stat found;
    return join(path, folder, file->name, "") && stat(path, &found) == 0 && (size_t)found.st_size == file->size;
}

/* Checked at every start, because cache cleaners delete single files. */
static bool is_whole(const char *folder) {
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (!is_in_place(folder, &FILES[i])) return false;
    return true;
}

static bool write_file(const char *path, const unsigned char *bytes, size_t size, mode_t mode) {
    FILE *stream = fopen(path, "wb");
    if (!stream) return false;
    bool written = fwrite(bytes, 1, size, stream) == size;
    return fclose(stream) == 0 && written && chmod(path, mode) == 0;
}

/* By way of a rename, so that a file is either whole or absent. */
static bool unpack_file(const char *folder, const struct file *file) {
    char path[PATH_MAX], partial[PATH_MAX];
    if (!join(path, folder, file->name, "") || !join(partial, folder, ".partial", "")) return false;
    make_parents(path);
    uLongf size = file->size + 1;
    unsigned char *bytes = malloc(size);
    if (!bytes) return false;
    errno = EIO;
    bool done = uncompress(bytes, &size, payload + file->offset, file->packed_size) == Z_OK &&
                write_file(partial, bytes, size, file->mode) && rename(partial, path) == 0;
    free(bytes);
    return done;
}

static int remove_entry(const char *path, const struct stat *found, int type, struct FTW *place) {
    (void)found, (void)type, (void)place;
    remove(path);
    return 0;
}

/* A server that was started before an upgrade still reads its files, and its lock keeps them. */
static void remove_old_builds(const char *root) {
    DIR *entries = opendir(root);
    if (!entries) return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        char folder[PATH_MAX];
        struct stat found;
        bool is_build = strlen(name) == strlen(BUILD) && strspn(name, "0123456789abcdef") == strlen(BUILD);
        if (!is_build || !join(folder, root, name, "") || lstat(folder, &found) != 0) continue;
        if (time(NULL) - found.st_mtime < KEEP_SECONDS) continue;
        int held = lock(root, name, ".lock", LOCK_EX | LOCK_NB);
        if (held < 0) continue;
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
        close(held);
    }
    closedir(entries);
}

static bool unpack(const char *root, const char *folder) {
    int held = lock(root, ".unpacking", "", LOCK_EX);
    if (held < 0) return false;
    remove_old_builds(root);
    bool done = true;
    for (size_t i = 0; done && i < FILE_COUNT; i++)
        done = is_in_place(folder, &FILES[i]) || unpack_file(folder, &FILES[i]);
    close(held);
    return done;
}

/* Returns only if the program can't be run from `root`, with the reason as an errno. */
static int run_from(char *root, char **argv) {
    char folder[PATH_MAX], program[PATH_MAX];
    if (!make_private_folder(root) || !join(folder, root, BUILD, "") || !join(program, folder, "mematrix", ""))
        return errno;
    int held = lock(root, BUILD, ".lock", LOCK_SH); /* stays open across the exec */
    if (held < 0) return errno;
    if (is_whole(folder) || unpack(root, folder)) execv(program, argv);
    int reason = errno;
    close(held);
    return reason;
}

/* `mematrix install` wires this path into agents, and not that of the unpacked copy. */
static void pass_on_own_path(const char *invoked_as) {
    char own[PATH_MAX] = "/proc/self/exe", resolved[PATH_MAX];
#ifdef __APPLE__
    uint32_t size = sizeof own;
    _NSGetExecutablePath(own, &size);
#endif
    setenv("_MEMATRIX_EXECUTABLE", realpath(own, resolved) || realpath(invoked_as, resolved) ? resolved : invoked_as, 1);
}

static const char *folder_in(const char *variable) {
    const char *value = getenv(variable);
    return value && value[0] == '/' ? value : NULL;
}

static bool cache_root(char *root) {
    const char *cache = folder_in("XDG_CACHE_HOME"), *home = folder_in("HOME");
    if (cache) return join(root, cache, "mematrix/program", "");
    return home && join(root, home, CACHE_IN_HOME "/mematrix/program", "");
}

/* An agent's sandbox may forbid writing to the home folder, and a server may forbid running from it. */
static bool temporary_root(char *root) {
    const char *temporary = folder_in("TMPDIR");
    char user[24];
    snprintf(user, sizeof user, "%lu", (unsigned long)geteuid());
    return join(root, temporary ? temporary : "/tmp", "mematrix-program-", user);
}

int main(int argc, char **argv) {
    char cache[PATH_MAX], temporary[PATH_MAX];
    pass_on_own_path(argc ? argv[0] : "mematrix");
    int cache_error = cache_root(cache) ? run_from(cache, argv) : 0;
    int temporary_error = temporary_root(temporary) ? run_from(temporary, argv) : errno;

    fputs("error: Mematrix found no folder to unpack itself into and run from.\n", stderr);
    if (cache_error) fprintf(stderr, "  %s: %s\n", cache, strerror(cache_error));
    fprintf(stderr, "  %s: %s\n", temporary, strerror(temporary_error));
    fputs("Set XDG_CACHE_HOME to a folder of your own that has 50 MB free and allows programs to run.\n", stderr);
    return 1;
}
