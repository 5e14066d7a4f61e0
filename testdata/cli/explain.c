/* The worked example at the head of lib/infer/choose.c. */
struct link {
	struct link *next;
};

struct job {
	long cost;
	struct link link;
};

static struct link *after(struct link *link)
{
	return link->next;
}

void *skip(struct job *job)
{
	char *bytes = (char *)job;

	return bytes[0] ? after(&job->link) : 0;
}
