/* Three libraries: USER only declares the Meter of OWNER, and STRANGER has one of its own. */
#ifdef STRANGER
struct Meter {
	virtual ~Meter();
	long pressure;
};
#else
struct Meter {
	virtual ~Meter();
	long level;
};
#endif

#ifdef USER
extern "C" long hot(Meter *meter)
{
	return meter->level;
}
#else
Meter::~Meter() {}
#endif
