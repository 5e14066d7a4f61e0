void work_untyped(long *volatile *counter, long rounds)
{
	while (rounds-- > 0)
		__sync_fetch_and_add(*counter, 1);
}
