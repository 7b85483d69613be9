/* The files under lua/, which the build compiles into the binary. */
#ifndef FRT_DESCRIBE_MODULES_H
#define FRT_DESCRIBE_MODULES_H

typedef struct frt_lua_module {
    const char *path; /* "lua/frtune/init.lua"; NULL ends the list */
    const char *text;
} frt_lua_module;

extern const frt_lua_module frt_lua_modules[];

#endif
