#ifndef FS_BASE_STATUS_H
#define FS_BASE_STATUS_H

typedef enum {
    FS_OK = 0,
    FS_MALFORMED,     /* the bytes are not what they should be */
    FS_WRONG_VERSION, /* well formed, but of a format that this build doesn't know */
    FS_FULL,          /* no room; nothing was changed */
    FS_OFFLINE,       /* no connection to a broker */
    FS_TIMEOUT,       /* hardware didn't finish in time */
    FS_NO_DEVICE,     /* nothing, or the wrong chip, answered on the bus */
} fs_status;

#define FS_CHECKED __attribute__((warn_unused_result))

#endif
