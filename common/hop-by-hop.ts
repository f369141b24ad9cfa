/** The headers that concern one connection only, which a proxy does not pass on. */
export const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/i;
