/* debuginfod, against a server on loopback that knows one program. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "debuginfo/images.h"
#include "elf/elf_file.h"

static pid_t server;

/* Each request leaves a file called "asked". */
static void serve(int listener, const char *wanted, const char *content, size_t size)
{
	const char *trace = scratch_path("asked");

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		FILE *client = fdopen(accept(listener, NULL, NULL), "r+");
		FILE *asked = fopen(trace, "w");
		bool is_known = false;
		char line[1024];

		if (!client || !asked)
			_exit(1);
		fclose(asked);
		while (fgets(line, sizeof(line), client) && line[0] != '\r')
			is_known |= !!strstr(line, wanted);
		fprintf(client, "HTTP/1.0 %s\r\nContent-Length: %zu\r\n\r\n",
			is_known ? "200 OK" : "404 Not Found", is_known ? size : 0);
		fwrite(content, 1, is_known ? size : 0, client);
		fclose(client);
	}
}

static struct build_id start_server(const char *path)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct build_id id = dwi_image_info(open_image(path))->build_id;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t length = sizeof(address);
	size_t size;
	const char *content = read_file(path, &size);

	if (!dlopen("libdebuginfod.so.1", RTLD_NOW))
		skip_for_lack_of("libdebuginfod");
	cr_assert(bind(listener, (struct sockaddr *)&address, length) == 0 &&
		  listen(listener, 8) == 0 &&
		  getsockname(listener, (struct sockaddr *)&address, &length) == 0);
	setenv("DEBUGINFOD_URLS", format("http://127.0.0.1:%d", ntohs(address.sin_port)), true);
	setenv("DEBUGINFOD_CACHE_PATH", scratch_path("cache"), true);
	setenv("no_proxy", "*", true);
	server = fork();
	if (server == 0)
		serve(listener, format("/buildid/%s/", dwi_build_id_text(&id).digits), content,
		      size);
	close(listener);
	return id;
}

static void stop_server(void)
{
	if (server > 0) {
		kill(server, SIGKILL);
		waitpid(server, NULL, 0);
	}
	tear_down();
}

TestSuite(debuginfod, .init = set_up, .fini = stop_server);

Test(debuginfod, is_asked_only_with_the_option)
{
	const char *path = module_fixture("data.gcc-O2"), *stripped = scratch_path("stripped");
	struct build_id id = start_server(path);
	struct image *image;

	output_of("strip -o %s %s", stripped, path);
	cr_assert_null(dwi_debuginfo_libdw(debuginfo_for(open_image(stripped))));
	cr_assert_eq(dwi_image_open_mapped(&env, scratch_path("gone"), NULL, &id, &image),
		     DWT_NOT_FOUND);
	cr_assert_neq(access(scratch_path("asked"), F_OK), 0);

	env.options.debuginfod = true;
	cr_assert_not_null(dwi_debuginfo_libdw(debuginfo_for(open_image(stripped))), "%s",
			   warnings);
	cr_assert_eq(access(scratch_path("asked"), F_OK), 0);
	EXPECT_OK(dwi_image_open_mapped(&env, scratch_path("gone"), NULL, &id, &image));
	cr_assert_not_null(dwi_debuginfo_libdw(debuginfo_for(adopt(image))));
	id.bytes[0] ^= 1;
	cr_assert_eq(dwi_image_open_mapped(&env, scratch_path("gone"), NULL, &id, &image),
		     DWT_NOT_FOUND);
}
