/** Whether a short-lived child gets a session of its own. On Windows that would open a console. */
export const OWN_GROUP = process.platform !== 'win32';
