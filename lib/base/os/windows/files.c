/* Files and folders on Windows. The C library's own calls would keep an open file from being renamed, and cannot
 * replace one. */
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/os/windows/wide.h"
#include "base/text.h"

enum { MOST_MOVED = 1 << 30, TICKS_PER_SECOND = 10000000 };

static int last_cause(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_INVALID_NAME: return EINVAL;
    default: return EIO;
    }
}

static bool checked(bool success) {
    if (!success)
        errno = last_cause();
    return success;
}

/* NULL for a failure. Without the flag for backups, a folder could not be opened to find out what it is. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition) {
    stencil_wide_path wide;
    HANDLE file = stencil_path_widen(path, wide)
                      ? CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                    disposition, FILE_FLAG_BACKUP_SEMANTICS, NULL)
                      : INVALID_HANDLE_VALUE;
    return checked(file != INVALID_HANDLE_VALUE) ? file : NULL;
}

static int descriptor_of(HANDLE file) {
    int descriptor = file ? _open_osfhandle((intptr_t)file, _O_NOINHERIT) : -1;
    if (file && descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

static HANDLE handle_of(int descriptor) { return (HANDLE)_get_osfhandle(descriptor); }

static int64_t join(DWORD high, DWORD low) { return (int64_t)((uint64_t)high << 32 | low); }

static stencil_file_facts describe(DWORD attributes, int64_t bytes, FILETIME changed) {
    return (stencil_file_facts){!(attributes & FILE_ATTRIBUTE_DIRECTORY),
                                attributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666, bytes,
                                join(changed.dwHighDateTime, changed.dwLowDateTime) / TICKS_PER_SECOND};
}

static bool examine(HANDLE file, stencil_file_facts *facts) {
    BY_HANDLE_FILE_INFORMATION found;
    *facts = (stencil_file_facts){0};
    if (GetFileType(file) != FILE_TYPE_DISK)
        return true;
    if (!checked(GetFileInformationByHandle(file, &found)))
        return false;
    *facts = describe(found.dwFileAttributes, join(found.nFileSizeHigh, found.nFileSizeLow), found.ftLastWriteTime);
    return true;
}

bool stencil_os_examine(const char *path, stencil_file_facts *facts) {
    HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    bool found = file && examine(file, facts);
    if (file)
        CloseHandle(file);
    return found;
}

bool stencil_os_examine_open(int descriptor, stencil_file_facts *facts) {
    return examine(handle_of(descriptor), facts);
}

bool stencil_os_may_write(const char *path) {
    HANDLE file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING);
    return file && CloseHandle(file);
}

char *stencil_os_resolve(const char *path) {
    stencil_wide_path given, whole;
    char narrow[STENCIL_PATH_BYTES];
    HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    bool found = file && stencil_path_fits(GetFinalPathNameByHandleW(file, whole, STENCIL_PATH_BYTES, 0));
    if (file)
        CloseHandle(file);
    found = found || (stencil_path_widen(path, given) &&
                      stencil_path_fits(GetFullPathNameW(given, STENCIL_PATH_BYTES, whole, NULL)));
    if (!checked(found && stencil_path_narrow(whole, narrow)))
        return NULL;
    /* Messages quote the path, so \\?\C: loses its prefix unless a long name beside it might need that. */
    bool plain = strncmp(narrow, "\\\\?\\", 4) == 0 && narrow[4] && narrow[5] == ':' && wcslen(whole) < MAX_PATH - 40;
    return strdup(narrow + (plain ? 4 : 0));
}

int stencil_os_open(const char *path, bool writing) {
    return descriptor_of(open_handle(path, writing ? GENERIC_WRITE : GENERIC_READ, OPEN_EXISTING));
}

/* A new file takes its rights from its folder. */
int stencil_os_create(const char *path, int permissions) {
    (void)permissions;
    return descriptor_of(open_handle(path, GENERIC_WRITE, CREATE_NEW));
}

/* The facts tell only whether a file is read-only, and such a file is never replaced. */
void stencil_os_inherit(int descriptor, const stencil_file_facts *old) { (void)descriptor, (void)old; }

FILE *stencil_os_stream(const char *path) {
    stencil_wide_path wide;
    return checked(stencil_path_widen(path, wide)) ? _wfopen(wide, L"rbN") : NULL;
}

static OVERLAPPED place_at(int64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

int64_t stencil_os_read(int descriptor, void *data, int64_t bytes, int64_t offset) {
    OVERLAPPED place = place_at(offset);
    DWORD moved = 0;
    bool done = ReadFile(handle_of(descriptor), data, (DWORD)stencil_min(bytes, MOST_MOVED), &moved, &place);
    return checked(done || GetLastError() == ERROR_HANDLE_EOF) ? (int64_t)moved : -1;
}

int64_t stencil_os_write(int descriptor, const void *data, int64_t bytes, int64_t offset) {
    OVERLAPPED place = place_at(offset);
    DWORD moved = 0;
    bool done = WriteFile(handle_of(descriptor), data, (DWORD)stencil_min(bytes, MOST_MOVED), &moved, &place);
    return checked(done) ? (int64_t)moved : -1;
}

bool stencil_os_flush(int descriptor) { return checked(FlushFileBuffers(handle_of(descriptor))); }

bool stencil_os_rename(const char *from, const char *to, bool lasting) {
    stencil_wide_path old_name, new_name;
    return checked(stencil_path_widen(from, old_name) && stencil_path_widen(to, new_name) &&
                   MoveFileExW(old_name, new_name, MOVEFILE_REPLACE_EXISTING | (lasting ? MOVEFILE_WRITE_THROUGH : 0)));
}

bool stencil_os_remove(const char *path) {
    stencil_wide_path wide;
    return checked(stencil_path_widen(path, wide) && DeleteFileW(wide));
}

void stencil_os_touch(const char *path) {
    FILETIME now;
    HANDLE file = open_handle(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
    if (!file)
        return;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
}

void stencil_os_make_folders(char *path) {
    for (char *slash = strpbrk(path + 1, "/\\"); slash; slash = strpbrk(slash + 1, "/\\")) {
        stencil_wide_path wide;
        char kind = *slash;
        *slash = '\0';
        if (stencil_path_widen(path, wide))
            CreateDirectoryW(wide, NULL);
        *slash = kind;
    }
}

void stencil_os_list(const char *folder, stencil_visitor *visit, void *user) {
    char name[STENCIL_PATH_BYTES];
    stencil_wide_path pattern;
    WIN32_FIND_DATAW entry;
    if (snprintf(name, sizeof name, "%s\\*", folder) >= STENCIL_PATH_BYTES || !stencil_path_widen(name, pattern))
        return;
    HANDLE listing = FindFirstFileW(pattern, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return;
    do {
        stencil_file_facts facts =
            describe(entry.dwFileAttributes, join(entry.nFileSizeHigh, entry.nFileSizeLow), entry.ftLastWriteTime);
        if (stencil_path_narrow(entry.cFileName, name))
            visit(user, name, &facts);
    } while (FindNextFileW(listing, &entry));
    FindClose(listing);
}

bool stencil_os_cache_path(const char *name, char path[STENCIL_PATH_BYTES]) {
    return stencil_path_from_variable(L"LOCALAPPDATA", stencil_phrase_format("libstencil\\%s", name).text, path);
}
